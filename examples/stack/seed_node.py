"""Run once the command center is up: register the node that the tests speak as."""

import os

from client import Service, setting

center = Service(os.environ["CC_URL"], {"X-API-Key": setting("ADMIN_API_KEY", "ci-admin-key")})
asked = {"node_id": "ci-node-001", "household_id": os.environ["CC_HOUSEHOLD_ID"], "room": "kitchen"}
node = center.post("/api/v0/admin/nodes", asked).json()

print(f"CC_NODE_ID={node['node_id']}")
print(f"CC_NODE_KEY={node['node_key']}")
