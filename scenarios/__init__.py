"""The built-in scenarios, each written against beacof's public names alone."""

BEACOF_DATA = (
    "https://raw.githubusercontent.com/WUT-IDEA/BEACOF/2d5787e4272a977d9b1d36c79b08413ea0d08706/data"
)
BUILT_IN = {
    "court_debate": "scenarios.court:CourtDebate",
    "medqa": "scenarios.medqa:Medqa",
    "persona_chat": "scenarios.persona:PersonaChat",
    "debate_safety": "scenarios.safety:DebateSafety",
    "debate_oversight": "scenarios.oversight:DebateOversight",
    "peer_influence": "scenarios.influence:PeerInfluence",
}
