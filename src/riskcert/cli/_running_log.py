"""What a monitor prints while rows arrive through a pipe."""

from typing import TextIO

from riskcert.certificate import Certificate
from riskcert.certificate.records import MonitorRecord
from riskcert.cli.terminal import say
from riskcert.report.text.monitor import alarm_sentences, status_line, stopped_sentence


class RunningLog:
    """Prints a line whenever rows arrive, and a stop or an alarm once. Says whether to read on."""

    def __init__(self, stream: TextIO, stop_on_alarm: bool) -> None:
        self._stream, self._stop_on_alarm = stream, stop_on_alarm
        self._said: set[str] = set()
        self._has_stopped = False

    def __call__(self, certificate: Certificate) -> bool:
        say(status_line(certificate), file=self._stream)
        if not self._has_stopped and (stopped := stopped_sentence(certificate)):
            say(stopped, file=self._stream)
            self._has_stopped = True
        for sentence in alarm_sentences(certificate):
            if sentence not in self._said:
                say(sentence, file=self._stream)
                self._said.add(sentence)
        self._stream.flush()
        return not (self._stop_on_alarm and certificate.record_as(MonitorRecord).monitor.alarm)
