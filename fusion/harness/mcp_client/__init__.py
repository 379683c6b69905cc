"""The user's own MCP servers, as tools for an agent. The SDK is slow to import, so import this only to connect."""
