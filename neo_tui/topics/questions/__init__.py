"""What agents ask the Knowledge Base, as FAQs and documentation gaps."""
