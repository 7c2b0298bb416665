"""Delivers queued letters, at least once each, and an event's letters to one place in order.

Each place has at most one delivery under way, on a thread of its own, so one that hangs holds up
nobody else. A letter leaves the store only after its delivery has succeeded or been given up.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, Protocol

import msgspec

from weanstream.alerts import Alert
from weanstream.alerts.outbox import GIVE_UP, Letter, Ticket, decode_letter, unexpired
from weanstream.alerts.state import decode_state, encode_state
from weanstream.errors import WeanstreamError
from weanstream.ports import Monitor, Sink, Store
from weanstream.settings import MINUTE, SECOND

log = logging.getLogger(__name__)

_LEASE = 30 * SECOND  # longer than a receiver may take
_BATCH = 200
_PATIENCE = 1.0  # seconds for which a step waits on the deliveries that it started
_LEAST_WAIT = 250
_FIRST_RETRY, _LONGEST_RETRY = 2 * SECOND, 5 * MINUTE


class DeliveryError(WeanstreamError):
    """A receiver did not take a message. The text holds no URL and no secret."""


class Receiver(Protocol):
    @property
    def spacing(self) -> int:
        """The least time between two messages, across the group."""

    def send(self, alert: Alert, now: int) -> None:
        """Raises `DeliveryError`."""


class _Leased(NamedTuple):
    stored: bytes
    letter: Letter


class _Delivery(NamedTuple):
    letters: Sequence[_Leased]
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
        events = sorted({each.letter.alert.event for due in places.values() for each in due})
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
            if letter := decode_letter(stored):
                places[letter.receiver].append(_Leased(stored, letter))
            else:
                self._store.settle_outbox(stored, None)
                self._drop("a queued alert is damaged, or of another version")
        return places

    def _start(
        self, place: str | None, due: list[_Leased], unsent: Mapping[str, list[Ticket]], now: int
    ) -> None:
        receiver = self._receivers.get(place or "")
        spacing = receiver.spacing if receiver else 0
        ready = [] if place in self._under_way else _in_order(due, unsent)
        if place is not None and ready:
            turn = not spacing or self._store.try_lock(f"receiver:{place}", now, now + spacing)
            ready = ready[:1] if turn else []
        if ready:
            alerts = [each.letter.alert for each in ready]
            outcome = self._threads.submit(self._deliver, place, alerts, now)
            self._under_way[place] = _Delivery(ready, outcome)
        started = {each.stored for each in ready}
        waiting = (each for each in due if each.stored not in started)
        for ahead, each in enumerate(sorted(waiting, key=lambda each: each.letter.queued)):
            self._store.settle_outbox(each.stored, now + ahead * spacing + _LEAST_WAIT)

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
            letters, outcome = self._under_way[place]
            if error := outcome.exception():
                self._retry(place, letters, error, now)
            else:
                self._forget(letters, now)
                if place is not None:
                    self._monitor.count("notifications")
            # Only now: if the store was away, the next step settles it rather than sends it again.
            del self._under_way[place]
        return bool(finished)

    def _retry(
        self, place: str | None, letters: Sequence[_Leased], error: BaseException, now: int
    ) -> None:
        # Only our own errors are known to be free of secrets.
        reason = str(error) if isinstance(error, WeanstreamError) else type(error).__name__
        where = "the alert topic" if place is None else f"receiver {place!r}"
        age = now - letters[0].letter.queued
        if place is not None:
            self._monitor.count("notification_failures")
            if age >= GIVE_UP:
                self._forget(letters, now)
                self._drop(f"gave up on an alert for {where}: {reason}")
                return
        delay = min(max(age // 2, _FIRST_RETRY), _LONGEST_RETRY)
        log.warning(
            "%s did not take an alert, retrying in %d s: %s", where, delay // SECOND, reason
        )
        for each in letters:
            self._store.settle_outbox(each.stored, now + delay)

    def _forget(self, letters: Sequence[_Leased], now: int) -> None:
        tickets = defaultdict(set)
        for _, letter in letters:
            tickets[letter.alert.event].add(letter.ticket)
        while tickets:
            states = self._store.alert_states(list(tickets))
            for event in list(tickets):
                state = decode_state(states.get(event))
                kept = [ticket for ticket in state.unsent if ticket not in tickets[event]]
                unchanged, state.unsent = kept == state.unsent, kept
                new = encode_state(state)
                if unchanged or self._store.swap_alert_state(event, states[event], new, (), now):
                    del tickets[event]
        for each in letters:
            self._store.settle_outbox(each.stored, None)

    def _drop(self, message: str) -> None:
        log.error("%s", message)
        self._monitor.count("notifications_dropped")


def _in_order(due: Sequence[_Leased], unsent: Mapping[str, list[Ticket]]) -> list[_Leased]:
    """Of one place's letters, those that no letter outside them must precede, in sending order."""
    at_hand = {each.letter.ticket for each in due}
    ready = []
    for each in due:
        ticket, queue = each.letter.ticket, unsent[each.letter.alert.event]
        earlier = queue[: queue.index(ticket)] if ticket in queue else []
        before = [other for other in earlier if other[0] == each.letter.receiver]
        if at_hand.issuperset(before):
            ready.append(((len(before), each.letter.queued, each.letter.alert.state), each))
    return [each for _, each in sorted(ready, key=lambda pair: pair[0])]
