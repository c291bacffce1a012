"""The LTI 1.3 protocol: launches, deep linking, grade passback and roster sync.

httpx, PyJWT and cryptography are imported lazily, so a server without an LMS never loads them.
"""
