"""Mutation testing for suites: break each saved transcript, and see whether its checks notice."""

from callsheet.conversations.audit.auditing import audit_run
from callsheet.conversations.audit.outcome import Audit, Survivor, audit_exit_code, write_audit

__all__ = ["Audit", "Survivor", "audit_exit_code", "audit_run", "write_audit"]
