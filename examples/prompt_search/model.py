"""A made-up model. A prompt is a role, a style and a number of worked examples: more of them help, and cost more."""

import random


def answer(ticket):
    role, style, shots = ticket.candidate.split("-")
    skill = sum(random.Random(part).gauss(0, 0.07) for part in (role, style, ticket.candidate))
    call = random.Random(ticket.id)
    return {
        "correct": call.random() < 0.4 + 0.02 * int(shots) + skill,
        "cents": (0.1 + 0.07 * int(shots)) * call.uniform(0.7, 1.3),
    }
