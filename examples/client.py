#!/usr/bin/env python3
"""client.py SOCKET COMMAND: runs COMMAND in a tailcap daemon, and prints the reply."""

import json
import os
import socket
import sys

path, command = sys.argv[1:]
with socket.socket(socket.AF_UNIX) as daemon:
    daemon.connect(path)
    request = {"protocol": 1, "op": "run", "command": command, "cwd": os.getcwd()}
    daemon.sendall(json.dumps(request).encode() + b"\n")
    for message in map(json.loads, daemon.makefile("rb")):
        if error := message.get("error"):
            sys.exit(error["message"])
        if reply := message.get("reply"):
            print(reply["output"], *reply["notes"], sep="\n", end="")
            sys.exit(reply["exit_code"])
sys.exit("the daemon left without a reply")
