"""What a scenario is written with, and what it leaves: cases, episodes, records and findings."""
