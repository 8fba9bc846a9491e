"""OAuth for Microsoft and Google: who issues tokens, the browser sign-in, and the token file."""
