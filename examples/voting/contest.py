"""A caption contest on top of the service.

    shortlist serve contest.db --port 8000
    python examples/voting/contest.py

Voters reach only this small site. It holds the service's token, and lets them do nothing but vote.
"""

import argparse
import hmac
import json
import os
import secrets
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Literal

import uvicorn
from fastapi import FastAPI, HTTPException
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

HERE = Path(__file__).parent
SCORES = {"unfunny": 0, "somewhat": 0.5, "funny": 1}
STUDY = {
    "name": "captions",
    "candidates": (HERE / "captions.txt").read_text(encoding="utf-8").splitlines(),
    "metrics": {"funny": {"low": 0, "high": 1}},
    "question": {"kind": "good", "maximize": "funny"},
    # A voter who leaves holds up the proof for half a minute. Then the next voter gets that caption.
    "lease": 30,
    "on_error": "retry",
}


class Vote(BaseModel):
    ticket: int
    seal: str
    choice: Literal["unfunny", "somewhat", "funny"]


def create_site(service):
    secret = secrets.token_bytes()

    def call(path, body=None):
        headers = {"Content-Type": "application/json"}
        if token := os.environ.get("SHORTLIST_TOKEN"):
            headers["Authorization"] = f"Bearer {token}"
        request = urllib.request.Request(f"{service}/api/studies{path}", body and json.dumps(body).encode(), headers)
        try:
            with urllib.request.urlopen(request, timeout=600) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            raise HTTPException(error.code, json.load(error)["detail"]) from None
        except OSError:
            raise HTTPException(503, f"No service answers at {service}. Start `shortlist serve` first.") from None

    def seal(ticket):
        """Ticket ids can be guessed, so a vote must prove that its ticket was handed out here."""
        return hmac.new(secret, str(ticket).encode(), "sha256").hexdigest()

    call("", STUDY)
    site = FastAPI(openapi_url=None)

    @site.post("/ballot")
    def ballot():
        tickets = call("/captions/ask", {"count": 1})["tickets"]
        if not tickets:
            raise HTTPException(409, "There is nothing to vote on now.")
        return {"ticket": tickets[0]["id"], "seal": seal(tickets[0]["id"]), "caption": tickets[0]["candidate"]}

    @site.post("/vote")
    def vote(vote: Vote):
        if not hmac.compare_digest(ascii(vote.seal), ascii(seal(vote.ticket))):
            raise HTTPException(403, "That ballot is not from this contest.")
        return call("/captions/tell", {"results": [{"ticket": vote.ticket, "result": SCORES[vote.choice]}]})

    @site.get("/leader")
    def leader():
        answer = call("/captions/answer?rows=0")
        return {key: answer[key] for key in ("picks", "bound", "evaluations", "confidence")}

    site.mount("/", StaticFiles(directory=HERE / "page", html=True))
    return site


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A caption contest on top of `shortlist serve`.")
    parser.add_argument("--service", default="http://127.0.0.1:8000")
    parser.add_argument("--port", type=int, default=8001)
    options = parser.parse_args()
    try:
        contest = create_site(options.service.rstrip("/"))
    except HTTPException as refusal:
        sys.exit(refusal.detail)
    uvicorn.run(contest, port=options.port, access_log=False)
