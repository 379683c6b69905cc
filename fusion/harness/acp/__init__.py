"""Other people's agents, spoken to over the Agent Client Protocol.

The protocol's library and MCP's take seconds to import. Only `programs` and `confinement` do without them.
"""
