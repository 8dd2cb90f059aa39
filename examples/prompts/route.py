"""Asks a small language model which team should get a customer's message.

The messages are made up and model-labelled. The model is downloaded from Hugging Face on first use (about 300 MB).
"""

import csv
from functools import cache
from pathlib import Path

MODEL = "google/flan-t5-small"

PROMPTS = {
    "bare": "{message} billing, delivery, login or repair?",
    "question": "Is this message about billing, delivery, login or repair? {message}",
    "options": "{message}\n\nWhat is this message about?\nOPTIONS:\n- billing\n- delivery\n- login\n- repair",
    "role": "You work in customer support. Send this to the billing, delivery, login or repair team: {message}",
    "open": "Which support team should answer this message? {message}",
    "definitions": (
        "Sort the message into one category. billing: money, prices and invoices. delivery: parcels and shipping. "
        "login: passwords and access. repair: broken products.\nMessage: {message}\nCategory:"
    ),
    "examples": (
        "Label each message as billing, delivery, login or repair.\n"
        "Message: You overcharged me last month.\nLabel: billing\n"
        "Message: The box is still not here.\nLabel: delivery\n"
        "Message: I am locked out of my profile.\nLabel: login\n"
        "Message: The heater has stopped working.\nLabel: repair\n"
        "Message: {message}\nLabel:"
    ),
}

with open(Path(__file__).with_name("messages.csv"), encoding="utf-8", newline="") as file:
    MESSAGES = {row["id"]: row for row in csv.DictReader(file)}


@cache
def load():
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    return AutoTokenizer.from_pretrained(MODEL), AutoModelForSeq2SeqLM.from_pretrained(MODEL)


def evaluate(ticket):
    tokenizer, model = load()
    row = MESSAGES[ticket.item]
    prompt = tokenizer(PROMPTS[ticket.candidate].format(message=row["message"]), return_tensors="pt")
    reply = tokenizer.decode(model.generate(**prompt, max_new_tokens=3, do_sample=False)[0], skip_special_tokens=True)
    return {"correct": reply.strip().lower().startswith(row["team"]), "tokens": prompt["input_ids"].shape[1]}
