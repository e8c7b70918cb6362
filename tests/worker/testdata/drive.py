"""Takes a connector through its life with kafka-connect-py. Arguments: the worker's URL, and a config as JSON."""

import json
import sys
import time
from collections.abc import Callable

from kafka_connect import KafkaConnect

NAME: str = "driven"
client: KafkaConnect = KafkaConnect(url=sys.argv[1])
config: dict[str, str] = json.loads(sys.argv[2])


def wait_until(met: Callable[[], bool]) -> None:
    deadline: float = time.monotonic() + 100
    while not met():
        assert time.monotonic() < deadline, client.get_connector_status(NAME)
        time.sleep(0.05)


def wait_for(state: str) -> None:
    wait_until(lambda: client.get_connector_status(NAME)["connector"]["state"] == state)


assert client.get_cluster_info()["kafka_cluster_id"]
assert config["connector.class"] in [plugin["class"] for plugin in client.list_connector_plugins()]
assert client.validate_connector_config(config["connector.class"], {**config, "name": NAME})["error_count"] == 0
assert client.create_connector({"name": NAME, "config": config})["name"] == NAME
wait_for("RUNNING")
assert NAME in client.list_connectors()
assert client.list_connectors(expand="status", state="running")[NAME]["status"]["type"] == "sink"
assert client.get_connector(NAME)["tasks"] == [{"connector": NAME, "task": 0}]
assert len(client.list_connector_tasks(NAME)) == 1
assert client.get_connector_task_status(NAME, 0)["id"] == 0
wait_until(lambda: client.list_connector_topics(NAME)[NAME]["topics"] == [config["topics"]])
client.reset_connector_topics(NAME)

# What is read back has its secret hidden, and can be sent again.
client.update_connector(NAME, {**client.get_connector_config(NAME), "tasks.max": "3"})
assert client.get_connector_config(NAME)["tasks.max"] == "3"
client.restart_connector(NAME, include_tasks=True)
client.restart_connector_task(NAME, 0)
client.pause_connector(NAME)
wait_for("PAUSED")
client.resume_connector(NAME)
wait_for("RUNNING")
client.stop_connector(NAME)
wait_for("STOPPED")
client.delete_connector(NAME)
assert NAME not in client.list_connectors()
print("done")
