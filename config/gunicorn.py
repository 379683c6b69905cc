"""Gunicorn's settings for `fusion serve`."""

# The engine and the list of open pages live in the worker, so there is exactly one.
workers = 1

# Each open page holds a thread for its websocket. fusion.web.live admits fewer sockets than this.
threads = 256

keepalive = 30
graceful_timeout = 2  # The worker leaves sooner by itself: see fusion.server.
timeout = 0  # The watchdog would take a laptop's sleep for a hung worker.
loglevel = "warning"
control_socket_disable = True
