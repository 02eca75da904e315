"""`callsheet fake`."""

from callsheet.support.flags import command_app

app = command_app("fake", "Serve a stand-in on loopback.")
app.command("callsheet.fakes.commands.services:llm", name="llm", help="A scripted language model.")
app.command("callsheet.fakes.commands.services:whisper", name="whisper", help="Scripted speech to text.")
app.command("callsheet.fakes.commands.services:tts", name="tts", help="Scripted text to speech.")
app.command("callsheet.fakes.commands.nexus:nexus", name="nexus", help="A Nexus credential gateway.")
