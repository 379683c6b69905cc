"""The process between the server and each command, run as a fresh `python -I -S`.

Every command waits for it to start, so it imports little: nothing else of Fusion's, and not pathlib, json or typing.
"""
