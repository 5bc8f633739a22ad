"""From a walk to an answer: prepare, shortlist, score, normalize, decide. It knows no database."""
