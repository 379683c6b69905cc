// The offline page stands at the address that was asked for, and loads it again once Fusion answers.

async function retry() {
  if (document.hidden) return;
  const answer = await fetch("/api/health", { signal: AbortSignal.timeout(5000) }).catch(() => null);
  if (answer?.ok) location.pathname === "/offline" ? location.replace("/") : location.reload();
}

setInterval(retry, 2000);
addEventListener("online", retry);
document.addEventListener("visibilitychange", retry);
