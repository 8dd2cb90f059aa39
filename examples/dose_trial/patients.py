"""Simulated patients, at the rates of a trial of secukinumab for rheumatoid arthritis.

The rates are from Genovese et al. (2013), as quoted in Top Feasible Arm Identification (2019).
"""

import random

# The chance that the dose works, and that it brings an infection.
RATES = {
    "25mg": (0.340, 0.259),
    "75mg": (0.469, 0.184),
    "150mg": (0.465, 0.209),
    "300mg": (0.537, 0.293),
    "placebo": (0.360, 0.360),
}


def treat(ticket):
    patient = random.Random(ticket.id)
    works, infects = RATES[ticket.candidate]
    return {"effective": patient.random() < works, "infection": patient.random() < infects}
