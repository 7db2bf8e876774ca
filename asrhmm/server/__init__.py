"""`asrhmm serve`: a web page, and the Vosk, OpenAI and Wyoming protocols, over one recogniser.

Importing the modules here, apart from `config`, needs the `server` extra.
"""
