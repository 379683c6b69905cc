"""Skills: folders with a SKILL.md, whose names an agent is told and whose text it loads when it needs it."""
