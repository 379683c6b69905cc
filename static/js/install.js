// Registers the service worker. Browsers offer one only over HTTPS and on localhost.

navigator.serviceWorker?.register("/service-worker.js").catch(() => {}); // Offline, or an untrusted certificate.
