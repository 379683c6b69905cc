"""The API described in OpenAPI 3.1. Nothing here is loaded until the document is asked for."""
