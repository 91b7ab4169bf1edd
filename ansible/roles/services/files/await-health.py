# Succeeds once nothing is left to do and `magenta doctor` finds no failure, apart from what was so before an upgrade
# and from changes that wait for a turn. Otherwise it prints why, and fails: after LIMIT seconds, or as soon as the host
# worker or control has crashed five times.
import base64, json, os, re, subprocess, sys, time, urllib.request

services = ["magenta-host", "magenta-control"]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def magenta(command):
    return run("timeout", "120", "/usr/local/bin/magenta", command, "--json")


def crashes():
    return max(map(int, run("systemctl", "show", "--value", "--property", "NRestarts", *services).split()))


def failures(findings):
    """Each under a key that is the same from run to run, and so has no probe's name and no number."""
    lines = [f"{one['check']}: {one['detail']}" for one in findings if one["status"] == "failed"]
    return {re.sub(r"[0-9a-f-]{8,}|\d+", "", line): line for line in lines}


def before(name):
    try:
        return json.loads(base64.b64decode(os.environ[name]))
    except ValueError:
        return []


def waiting():
    with open("server.json") as file:
        server = json.load(file)
    request = urllib.request.Request(server["url"] + "/api/status", headers={"Authorization": "Bearer " + server["token"]})
    status = json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30))
    busy = any(worker["busy"] for worker in status["workers"])
    return [container.get("waiting") for container in status["containers"] if busy]


def pending():
    excused = waiting() + before("PLAN_BEFORE")
    return [f"yet to {change}" for change in json.loads(magenta("plan")) if change not in excused]


def new_failures():
    old = failures(before("DOCTOR_BEFORE"))
    return [line for key, line in failures(json.loads(magenta("doctor"))).items() if key not in old]


def faults(check):
    try:
        return check()
    except (OSError, ValueError) as error:
        return [f"Magenta does not answer: {error}"]


deadline = time.monotonic() + int(os.environ["LIMIT"])
allowed = crashes() + 5
while faults(pending) or faults(new_failures):
    if time.monotonic() >= deadline or crashes() >= allowed:
        print(*faults(pending), *faults(new_failures), sep="\n")
        print(run("journalctl", "--no-pager", "--output=cat", "--lines=30", *(f"--unit={name}" for name in services)))
        sys.exit(1)
    time.sleep(2)
