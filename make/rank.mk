# Outcome models and the ranking.
