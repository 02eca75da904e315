"""Everything that the gateway keeps: one SQLite database, and a folder of files beside it."""

import re
import sqlite3
from pathlib import Path
from typing import Any

from callsheet_sample.conversation import new_id

DEFAULT_CHAT = "main"
FORMAT_VERSION = 1
_PAGE = 200

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS channels (chat_id TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS messages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, chat_id TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
    message_id TEXT NOT NULL, role TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS messages_by_chat ON messages (chat_id);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content = messages, content_rowid = seq);
CREATE TRIGGER IF NOT EXISTS indexing AFTER INSERT ON messages BEGIN
    INSERT INTO words (rowid, text) VALUES (new.seq, new.text); END;
CREATE TRIGGER IF NOT EXISTS unindexing AFTER DELETE ON messages BEGIN
    INSERT INTO words (words, rowid, text) VALUES ('delete', old.seq, old.text); END;
CREATE TABLE IF NOT EXISTS media (
    media_id TEXT PRIMARY KEY, chat_id TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
    name TEXT NOT NULL, mime TEXT NOT NULL, size INTEGER NOT NULL, sha256 TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS jobs (
    job_id TEXT PRIMARY KEY, name TEXT NOT NULL, chat_id TEXT NOT NULL, prompt TEXT NOT NULL,
    due REAL NOT NULL, every REAL);
CREATE TABLE IF NOT EXISTS devices (device TEXT PRIMARY KEY, push_token TEXT NOT NULL);
INSERT OR IGNORE INTO channels VALUES ('{DEFAULT_CHAT}', 'General');
"""

Row = dict[str, Any]


class Store:
    def __init__(self, folder: Path) -> None:
        self._files = folder / "media"
        self._files.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(folder / "gateway.db", isolation_level=None, check_same_thread=False)
        self._database.row_factory = sqlite3.Row
        if self._rows("PRAGMA user_version")[0]["user_version"] > FORMAT_VERSION:
            self.close()
            raise sqlite3.DatabaseError("it is from a newer format")
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def _rows(self, statement: str, *values: object) -> list[Row]:
        return [dict(row) for row in self._database.execute(statement, values)]

    def channels(self) -> list[Row]:
        return self._rows("SELECT chat_id, name FROM channels ORDER BY rowid")

    def has_chat(self, chat_id: str) -> bool:
        return bool(self._rows("SELECT 1 FROM channels WHERE chat_id = ?", chat_id))

    def create_channel(self, name: str) -> Row:
        return self._rows("INSERT INTO channels VALUES (?, ?) RETURNING *", new_id("chat_"), name)[0]

    def delete_channel(self, chat_id: str) -> None:
        for media in self._rows("SELECT media_id FROM media WHERE chat_id = ?", chat_id):
            self.file_of(media["media_id"]).unlink(missing_ok=True)
        self._rows("DELETE FROM channels WHERE chat_id = ?", chat_id)

    def cursor(self) -> int:
        """The newest seq ever given, even where its channel has been deleted since."""
        rows = self._rows("SELECT seq FROM sqlite_sequence WHERE name = 'messages'")
        return int(rows[0]["seq"]) if rows else 0

    def append(self, chat_id: str, message_id: str, role: str, text: str) -> Row:
        statement = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?) RETURNING *"
        return self._rows(statement, chat_id, message_id, role, text)[0]

    def page_after(self, seq: int) -> list[Row]:
        return self._rows("SELECT * FROM messages WHERE seq > ? ORDER BY seq LIMIT ?", seq, _PAGE)

    def history(self, chat_id: str) -> list[Row]:
        return self._rows("SELECT * FROM messages WHERE chat_id = ? ORDER BY seq", chat_id)

    def search(self, query: str, chat_id: str | None, limit: int) -> list[Row]:
        """Messages with every word of `query`. Each is quoted, so that none is read as an operator."""
        words = " ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        statement = """
            SELECT chat_id, message_id, messages.text FROM words JOIN messages ON seq = words.rowid
            WHERE words MATCH ? AND chat_id = coalesce(?, chat_id) ORDER BY rank LIMIT ?"""
        return self._rows(statement, words, chat_id, limit) if words else []

    def file_of(self, media_id: str) -> Path:
        return self._files / media_id

    def add_media(self, chat_id: str, media: Row) -> None:
        values = (media[key] for key in ("name", "mime", "size", "sha256"))
        self._rows("INSERT INTO media VALUES (?, ?, ?, ?, ?, ?)", media["media_id"], chat_id, *values)

    def media(self, media_id: str) -> Row | None:
        return next(iter(self._rows("SELECT * FROM media WHERE media_id = ?", media_id)), None)

    def jobs(self) -> list[Row]:
        return self._rows("SELECT * FROM jobs ORDER BY due")

    def add_job(self, name: str, chat_id: str, prompt: str, due: float, every: float | None) -> Row:
        statement = "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?) RETURNING *"
        return self._rows(statement, new_id("job_"), name, chat_id, prompt, due, every)[0]

    def remove_job(self, job_id: str) -> bool:
        return bool(self._rows("DELETE FROM jobs WHERE job_id = ? RETURNING 1", job_id))

    def take_due_jobs(self, now: float) -> list[Row]:
        once = self._rows("DELETE FROM jobs WHERE due <= ? AND every IS NULL RETURNING *", now)
        return once + self._rows("UPDATE jobs SET due = ? + every WHERE due <= ? RETURNING *", now, now)

    def register_device(self, device: str, push_token: str) -> None:
        self._rows("INSERT OR REPLACE INTO devices VALUES (?, ?)", device, push_token)

    def devices(self) -> list[str]:
        return [row["device"] for row in self._rows("SELECT device FROM devices")]
