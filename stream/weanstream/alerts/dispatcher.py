"""Delivers queued messages, at least once each, and an event's messages to one place in order.

Each place has at most one delivery under way, on a thread of its own, so one that hangs holds up
nobody else. A message leaves the store only after its delivery has succeeded or been given up.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, Protocol

import msgspec

from weanstream.alerts import Alert
from weanstream.alerts.outbox import GIVE_UP, Message, decode_message, unexpired
from weanstream.alerts.state import OrderingKey, decode_state, encode_state
from weanstream.errors import WeanstreamError
from weanstream.ports import Monitor, Sink, Store
from weanstream.settings import MINUTE, SECOND

log = logging.getLogger(__name__)

_LEASE = 30 * SECOND  # longer than a receiver may take
_BATCH = 200
_PATIENCE = 1.0  # seconds for which a step waits on the deliveries that it started
_LEAST_WAIT, _WHILE_PAUSED = 250, 10 * SECOND
_FIRST_RETRY, _LONGEST_RETRY = 2 * SECOND, 5 * MINUTE


class DeliveryError(WeanstreamError):
    """A receiver did not take a message. The text holds no URL and no secret."""

    def __init__(self, reason: str, wait: int = 0) -> None:
        super().__init__(reason)
        self.wait = wait
        """For how long it will refuse every other message too."""


class Receiver(Protocol):
    @property
    def spacing(self) -> int:
        """The least time between two messages, across the group."""

    def send(self, alert: Alert, now: int) -> None:
        """Raises `DeliveryError`."""


class _Leased(NamedTuple):
    stored: bytes
    message: Message


class _Delivery(NamedTuple):
    messages: Sequence[_Leased]
    outcome: Future[None]


class Dispatcher:
    def __init__(
        self,
        store: Store,
        sink: Sink,
        topic: str,
        receivers: Mapping[str, Receiver],
        monitor: Monitor,
    ) -> None:
        self._store, self._sink, self._topic = store, sink, topic
        self._receivers, self._monitor = receivers, monitor
        self._threads = ThreadPoolExecutor(len(receivers) + 2, "dispatcher")
        self._under_way: dict[str | None, _Delivery] = {}

    def step(self, now: int) -> bool:
        """Settle finished deliveries and start those that are due. True if there were any."""
        settled = self._collect(now)
        places = self._lease(now)
        events = sorted({each.message.alert.event for due in places.values() for each in due})
        states = self._store.alert_states(events) if events else {}
        unsent = {event: unexpired(decode_state(states.get(event)).unsent, now) for event in events}
        busy = set(self._under_way)
        for place, due in places.items():
            self._start(place, due, unsent, now)
        wait([d.outcome for place, d in self._under_way.items() if place not in busy], _PATIENCE)
        return self._collect(now) or settled or bool(places)

    def close(self, now: int) -> None:
        """Finish what is under way, so that the next worker does not send it again."""
        self._threads.shutdown()
        self._collect(now)

    def _lease(self, now: int) -> dict[str | None, list[_Leased]]:
        places = defaultdict(list)
        for stored in self._store.lease_outbox(now, now + _LEASE, _BATCH):
            if message := decode_message(stored):
                places[message.receiver].append(_Leased(stored, message))
            else:
                self._store.settle_outbox(stored, None)
                self._drop("a queued alert is damaged, or of another version")
        return places

    def _start(
        self,
        place: str | None,
        due: list[_Leased],
        unsent: Mapping[str, list[OrderingKey]],
        now: int,
    ) -> None:
        receiver = self._receivers.get(place or "")
        spacing = receiver.spacing if receiver else 0
        ready = [] if place in self._under_way else _in_order(due, unsent)
        if place is not None and ready:
            # A lock that ends at once only asks whether the receiver is paused.
            if not self._store.try_lock(f"paused:{place}", now, now):
                self._hold(place, due, now)
                return
            free = not spacing or self._store.try_lock(f"receiver:{place}", now, now + spacing)
            ready = ready[:1] if free else []
        if ready:
            alerts = [each.message.alert for each in ready]
            outcome = self._threads.submit(self._deliver, place, alerts, now)
            self._under_way[place] = _Delivery(ready, outcome)
        started = {each.stored for each in ready}
        waiting = (each for each in due if each.stored not in started)
        for ahead, each in enumerate(sorted(waiting, key=lambda each: each.message.queued)):
            self._store.settle_outbox(each.stored, now + ahead * spacing + _LEAST_WAIT)

    def _hold(self, place: str, due: Sequence[_Leased], now: int) -> None:
        for each in due:
            if now - each.message.queued < GIVE_UP:
                self._store.settle_outbox(each.stored, now + _WHILE_PAUSED)
            else:
                self._forget([each], now)
                self._drop(f"gave up on an alert for receiver {place!r}, which is over its limit")

    def _deliver(self, place: str | None, alerts: Sequence[Alert], now: int) -> None:
        if place is None:
            keys = [f"alert:{alert.id}".encode() for alert in alerts]
            values = [msgspec.json.encode(alert) for alert in alerts]
            for reason in self._sink.publish(self._topic, keys, values).values():
                self._drop(f"Kafka refused an alert record: {reason}")
        elif place in self._receivers:
            self._receivers[place].send(alerts[0], now)
        else:
            raise DeliveryError("this worker's configuration has no such receiver")

    def _collect(self, now: int) -> bool:
        finished = [place for place, d in self._under_way.items() if d.outcome.done()]
        for place in finished:
            messages, outcome = self._under_way[place]
            if error := outcome.exception():
                self._retry(place, messages, error, now)
            else:
                self._forget(messages, now)
                if place is not None:
                    self._monitor.count("notifications")
            # Only now: if the store was away, the next step settles it rather than sends it again.
            del self._under_way[place]
        return bool(finished)

    def _retry(
        self, place: str | None, messages: Sequence[_Leased], error: BaseException, now: int
    ) -> None:
        # Only our own errors are known to be free of secrets.
        reason = str(error) if isinstance(error, WeanstreamError) else type(error).__name__
        where = "the alert topic" if place is None else f"receiver {place!r}"
        age = now - messages[0].message.queued
        pause = error.wait if isinstance(error, DeliveryError) else 0
        if pause:
            self._store.try_lock(f"paused:{place}", now, now + pause)
        if place is not None:
            self._monitor.count("notification_failures")
            if age >= GIVE_UP:
                self._forget(messages, now)
                self._drop(f"gave up on an alert for {where}: {reason}")
                return
        delay = pause or min(max(age // 2, _FIRST_RETRY), _LONGEST_RETRY)
        log.warning(
            "%s did not take an alert, retrying in %d s: %s", where, delay // SECOND, reason
        )
        for each in messages:
            self._store.settle_outbox(each.stored, now + delay)

    def _forget(self, messages: Sequence[_Leased], now: int) -> None:
        keys = defaultdict(set)
        for _, message in messages:
            keys[message.alert.event].add(message.key)
        while keys:
            states = self._store.alert_states(list(keys))
            for event in list(keys):
                state = decode_state(states.get(event))
                kept = [key for key in state.unsent if key not in keys[event]]
                unchanged, state.unsent = kept == state.unsent, kept
                new = encode_state(state)
                if unchanged or self._store.swap_alert_state(event, states[event], new, (), now):
                    del keys[event]
        for each in messages:
            self._store.settle_outbox(each.stored, None)

    def _drop(self, reason: str) -> None:
        log.error("%s", reason)
        self._monitor.count("notifications_dropped")


def _in_order(due: Sequence[_Leased], unsent: Mapping[str, list[OrderingKey]]) -> list[_Leased]:
    """Of one place's messages, those that no other message must precede, in sending order."""
    at_hand = {each.message.key for each in due}
    ready = []
    for each in due:
        key, queue = each.message.key, unsent[each.message.alert.event]
        earlier = queue[: queue.index(key)] if key in queue else []
        before = [other for other in earlier if other[0] == each.message.receiver]
        if at_hand.issuperset(before):
            ready.append(((len(before), each.message.queued, each.message.alert.state), each))
    return [each for _, each in sorted(ready, key=lambda pair: pair[0])]
