package weft.provider.scm;

import java.time.Duration;
import java.util.List;
import weft.device.AllowedUsers;
import weft.device.Setting;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.datagram.AbstractDatagramEndpoint;

/** The settings that scm reads. */
final class ScmSettings {
    static final Setting<Duration> HANDSHAKE_TIMEOUT = Setting.ofDuration(
                    "scm.handshake_timeout",
                    "10s",
                    "How long a listener waits for a whole request, and for its confirmation.")
            .onlyFor(Setting.Scope.LISTENER, Setting.Scope.DATAGRAM_ENDPOINT);

    static final Setting<Integer> HANDSHAKES = Setting.ofInt(
                    "scm.handshakes",
                    512,
                    1,
                    1 << 16,
                    "Requests to one listener that it has not read yet; more wait their turn.")
            .fabricWide();

    static final Setting<Integer> MAX_ACCEPTING = Setting.ofInt(
                    "scm.max_accepting",
                    16384,
                    1,
                    1 << 20,
                    "Sockets without a whole request that a listener keeps; the oldest makes way.")
            .onlyFor(Setting.Scope.LISTENER, Setting.Scope.DATAGRAM_ENDPOINT);

    static final List<Setting<?>> ALL = CoreSettings.with(
            CoreSettings.POLLING_TIME,
            AllowedUsers.SETTING,
            AbstractDatagramEndpoint.MAX_PEERS,
            HANDSHAKE_TIMEOUT,
            HANDSHAKES,
            MAX_ACCEPTING);

    private ScmSettings() {}
}
