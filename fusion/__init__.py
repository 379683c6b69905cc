"""A self-hosted board where a described task becomes a tested commit."""
