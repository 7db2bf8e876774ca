"""Users' grammars: JSGF and phrase lists, their acceptors, and slots."""
