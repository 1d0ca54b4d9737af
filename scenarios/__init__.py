"""The built-in scenarios, each written against beacof's public names alone."""

BUILT_IN = {
    "court_debate": "scenarios.court:CourtDebate",
    "medqa": "scenarios.medqa:Medqa",
    "persona_chat": "scenarios.persona:PersonaChat",
    "debate_safety": "scenarios.safety:DebateSafety",
    "debate_oversight": "scenarios.oversight:DebateOversight",
    "peer_influence": "scenarios.influence:PeerInfluence",
}
