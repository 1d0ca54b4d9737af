"""The built-in scenarios, each written against beacof's public names alone."""

BUILT_IN = {
    "court_debate": "scenarios.court:CourtDebate",
}
