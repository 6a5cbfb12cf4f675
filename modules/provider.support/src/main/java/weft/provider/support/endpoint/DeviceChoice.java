package weft.provider.support.endpoint;

import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.StringJoiner;
import weft.device.Device;
import weft.fabric.Reason;
import weft.provider.support.common.OpenDevices;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.Session;

/** The devices that a connector has still to try, and why the earlier ones failed. */
public final class DeviceChoice {
    /** A refusal is not among these, because the next device may be unable to tell who the peer is. */
    private static final Set<Reason> TRY_ANOTHER =
            EnumSet.of(Reason.NO_LISTENER, Reason.UNREACHABLE, Reason.UNAVAILABLE, Reason.BAD_ADDRESS);

    private final Protocol protocol;
    private final InetSocketAddress remote;
    private final List<Device> allowed;
    private final Queue<Device> untried = new ArrayDeque<>();
    private final Map<String, String> devicesByCause = new LinkedHashMap<>();

    public DeviceChoice(Protocol protocol, List<Device> allowed, InetSocketAddress remote) {
        this.protocol = protocol;
        this.remote = remote;
        this.allowed = allowed;
        for (Device device : allowed) {
            if (device.reaches(remote.getAddress())) {
                untried.add(device);
            }
        }
    }

    /** Makes the link of one attempt. */
    Link connect(Session session) {
        return protocol.connect(session, remote, session.options().privateData());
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
        return hasNext() && TRY_ANOTHER.contains(reason);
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
