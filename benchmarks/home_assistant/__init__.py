"""The published Assist sentences against the real Home Assistant."""
