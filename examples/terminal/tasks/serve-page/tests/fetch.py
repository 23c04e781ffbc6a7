import time
from urllib.request import urlopen

# The server may still be starting.
for _ in range(20):
    try:
        page = urlopen("http://127.0.0.1:8000/index.html", timeout=2).read()
        raise SystemExit(0 if b"Open today" in page else "The page is another one.")
    except OSError:
        time.sleep(0.1)
raise SystemExit("Nothing serves index.html on port 8000.")
