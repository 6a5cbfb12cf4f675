package weft.provider.support.endpoint;

import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.fabric.Reason;
import weft.provider.support.common.OpenDevices;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.Session;

/** The devices that a connector has still to try, and why the earlier ones failed. */
public final class DeviceChoice {
    /** A refusal is not among these, because the next device may be unable to tell who the peer is. */
    private static final Set<Reason> TRY_ANOTHER = EnumSet.of(
            Reason.NO_LISTENER, Reason.UNREACHABLE, Reason.UNAVAILABLE, Reason.BAD_ADDRESS, Reason.NO_RESOURCES);

    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private final Protocol protocol;
    private final InetSocketAddress remote;
    private final List<Device> allowed;
    private final Queue<Device> untried = new ArrayDeque<>();
    private final List<Device> silent = new ArrayList<>(0);
    private final Map<String, String> devicesByCause = new LinkedHashMap<>();

    private @Nullable Session current;
    // Why the last device failed that is not known to be silent.
    private @Nullable Reason answer;

    public DeviceChoice(Protocol protocol, List<Device> allowed, InetSocketAddress remote) {
        this.protocol = protocol;
        this.remote = remote;
        this.allowed = allowed;
        for (Device device : allowed) {
            if (device.reaches(remote.getAddress())) {
                (device.isSilent(remote.getAddress()) ? silent : untried).add(device);
            }
        }
        untried.addAll(silent);
    }

    /** Makes the link of one attempt. */
    Link connect(Session session) {
        current = session;
        if (needsOwnDeadline() || (answer != null && silent.contains(session.device()))) {
            session.after(Device.PROMPT_NANOS, () -> {
                if (!session.wasEstablished()) {
                    session.device()
                            .checkForSilence(remote.getAddress(), () -> session.locked(() -> onSilent(session)));
                }
            });
        }
        return protocol.connect(session, remote, session.options().privateData());
    }

    private static void onSilent(Session session) {
        if (!session.wasEstablished()) {
            session.fail(Reason.UNREACHABLE, "that host does not answer there");
        }
    }

    boolean hasNext() {
        return !untried.isEmpty();
    }

    Device next() {
        return untried.remove();
    }

    /** Whether this attempt needs its own deadline, because a remote host that lacks the device never answers. */
    boolean needsOwnDeadline() {
        return hasNext() && !remote.getAddress().isLoopbackAddress();
    }

    /** Notes a failed attempt, and returns whether to make another. */
    boolean onFailed(Device device, Reason reason, String why) {
        devicesByCause.merge(why, device.name(), (earlier, name) -> earlier + ", " + name);
        answer = silent.contains(device) ? answer : reason;
        boolean again = hasNext() && TRY_ANOTHER.contains(reason);
        if (again && reason == Reason.NO_RESOURCES) {
            reportShortage(device, why);
        }
        return again;
    }

    /** The program gets a slower device than it could have, so the first time is logged. */
    private void reportShortage(Device device, String why) {
        Session session = Objects.requireNonNull(current);

        if (!WARNED.getAndSet(true)) {
            String text = "connections fall back from " + device.name() + " to "
                    + untried.element().name() + ": " + why;
            session.host().execute(() -> System.getLogger("weft").log(System.Logger.Level.WARNING, text));
        }
    }

    /** The reason to report. A device that is tried last for its silence must not hide the host's answer on another. */
    Reason reason(Reason last) {
        return last == Reason.UNREACHABLE && answer != null ? answer : last;
    }

    /** Why no attempt succeeded. */
    String summary() {
        if (devicesByCause.isEmpty()) {
            return "that host is out of reach of " + String.join(", ", OpenDevices.names(allowed))
                    + "; check the address, or choose another device";
        }
        StringJoiner causes = new StringJoiner("; ");
        devicesByCause.forEach(
                (why, names) -> causes.add(devicesByCause.size() == 1 ? why : "on " + names + ", " + why));
        return causes.toString();
    }
}
