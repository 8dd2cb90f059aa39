"""A made-up assay. One compound in 20 is active, and a third of those lower the signal only by killing the cells."""

import random


def measure(ticket):
    compound, well = random.Random(ticket.candidate), random.Random(ticket.id)
    is_active = compound.random() < 0.05
    effect = -compound.uniform(1, 3) if is_active else compound.gauss(0, 0.3)
    toxicity = 0.8 if is_active and compound.random() < 1 / 3 else 0.03
    return {"z": well.gauss(effect, 1), "toxic": well.random() < toxicity}
