"""Starting, idling, and using the board. No model has been loaded yet."""

import time

from tests.bench.figures import Row, memory, processes, timed
from tests.bench.seed import COMMON_WORD
from tests.support.browser import CHROMIUM, DESKTOP, chromium, new_page, visit

IDLE_SECONDS = 20
TABS = 100
PAGES = {
    "Needs you": "/inbox",
    "List, by title": "/list?sort=title",
    "Dependency graph": "/graph",
    "Activity": "/activity",
    "Projects": "/projects",
    "Palette, common word": f"/palette?q={COMMON_WORD}",
}

# Both run in the page. A frame callback comes before the paint, and a timeout set there comes after it.
FIRST_CARDS = """new MutationObserver((_, observer) => {
  if (!document.querySelector('.card')) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => window.painted = performance.now()));
}).observe(document, {childList: true, subtree: true})"""
NEXT_PAINT = """words => { window.painted = null; new MutationObserver((_, observer) => {
  if (!document.getElementById('view').textContent.includes(words)) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => window.painted = performance.timeOrigin + performance.now()));
}).observe(document.body, {childList: true, subtree: true, characterData: true}) }"""


def measure(server):
    starts = []
    for _ in range(7):
        server.kill()
        starts += timed(lambda _: server.start(), 1, "s")
    yield Row("Start to first answer", starts, "s", 0.6)

    def get(path):
        assert server.call("GET", path)[0] == 200

    yield Row("Board response", timed(lambda _: get("/"), 50), "ms", 25)
    pages = "/?page-triage={0}&page-todo={0}&page-in-progress={0}&page-in-review={0}&page-done={0}"
    yield Row("Board response, no card rendered before", timed(lambda n: get(pages.format(n + 2)), 20), "ms", 25)
    yield Row("Search, common word, page", timed(lambda _: get(f"/?q={COMMON_WORD}"), 50), "ms", 20)
    yield Row("Search, common word, API", timed(lambda _: get(f"/api/tasks?q={COMMON_WORD}"), 50), "ms", 20)
    yield Row("Task page", timed(lambda n: get(f"/tasks/FN-{n + 1}"), 50), "ms")
    for name, path in PAGES.items():
        yield Row(name, timed(lambda _, path=path: get(path), 20), "ms", 50)
    yield Row("Create a task", timed(lambda n: server.add(text=f"New {n}", dependencies=["FN-1"]), 100), "ms", 10)
    yield Row("fusion task list", timed(lambda _: server.cli("task", "list", check=True), 9, "s"), "s", 0.3)
    yield Row("fusion task list --json, all tasks", timed(lambda _: server.cli("task", "list", "--json"), 3, "s"), "s")
    yield Row("Idle memory, all processes", memory(server), "MB", 95)
    yield Row("Idle processor", [idle_processor(server)], "%", 0.2)
    if CHROMIUM:
        with chromium() as browser:
            yield from in_a_browser(server, browser)
            yield many_tabs(server, browser)
            yield Row("Memory after those tabs have closed", memory(server), "MB")
    else:
        print("Chromium is not installed, so the browser's rows are left out.")


def idle_processor(server):
    def used():
        return sum(sum(each.cpu_times()[:2]) for each in processes(server))

    time.sleep(1)
    before = used()
    time.sleep(IDLE_SECONDS)
    return 100 * (used() - before) / IDLE_SECONDS


def in_a_browser(server, browser):
    firsts = []
    for _ in range(7):
        page = new_page(browser.new_context(base_url=server.url, **DESKTOP))
        page.add_init_script(FIRST_CARDS)
        time.sleep(0.5)  # Let the new browser process settle.
        page.goto(server.link)
        firsts.append(page.wait_for_function("() => window.painted").json_value() / 1000)
        resources = page.evaluate("performance.getEntriesByType('resource').map(r => [r.name, r.decodedBodySize])")
        page.context.close()
    yield Row("Cards visible in Chromium, first visit", firsts, "s", 0.3)
    yield Row("JavaScript on the board", [sum(size for name, size in resources if ".js" in name) / 1000], "KB", 120)

    page = new_page(browser.new_context(base_url=server.url, **DESKTOP))
    visit(page, server.link)

    def painted(words, change):
        page.evaluate(NEXT_PAINT, words)
        time.sleep(0.3)
        started = time.time() * 1000
        change()
        time.sleep(0.2)  # Polling the page meanwhile would take a core from what is being measured.
        return page.wait_for_function("() => window.painted").json_value() - started

    made, creates, edits = [], [], []
    for number in range(15):
        new = {"title": f"Made {number}.", "dependencies": ["FN-1"], "priority": "urgent"}
        creates.append(painted(new["title"], lambda new=new: made.append(server.add(**new))))
        edit = {"title": f"Edited {number}."}
        edits.append(painted(edit["title"], lambda edit=edit: server.ok("PATCH", f"/tasks/{made[-1]}", edit)))
    yield Row("A new task painted in another tab", creates, "ms", 45)
    yield Row("An edit painted in another tab", edits, "ms", 45)
    page.context.close()


def many_tabs(server, browser):
    """Half show the board, a quarter the list, and the rest each a search of its own."""
    context = browser.new_context(base_url=server.url, **DESKTOP)
    task_id = server.add(title="In every tab", dependencies=["FN-1"], priority="urgent")
    tabs = [new_page(context) for _ in range(TABS)]
    visit(tabs[0], server.link)
    for number, tab in enumerate(tabs):
        visit(tab, ("/", "/list", "/", f"/?q={task_id}&tab={number}")[number % 4])
    slowest = []
    for number in range(5):
        title = f"Seen {number} times."
        for tab in tabs:
            tab.evaluate(NEXT_PAINT, title)
        started = time.time() * 1000
        server.ok("PATCH", f"/tasks/{task_id}", {"title": title})
        time.sleep(3)
        slowest.append(max(tab.wait_for_function("() => window.painted").json_value() for tab in tabs) - started)
    context.close()
    return Row(f"An edit painted in the last of {TABS} open tabs", slowest, "ms")
