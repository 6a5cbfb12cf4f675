package weft.provider.support;

import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** Connects an endpoint: one attempt on each device in turn, until one answers. Guarded by the queue's lock. */
final class Dialler {
    private final BaseEndpoint endpoint;
    private final DeviceChoice devices;
    private final Deadlines deadlines;

    Dialler(BaseEndpoint endpoint, DeviceChoice devices, Deadlines deadlines) {
        this.endpoint = endpoint;
        this.devices = devices;
        this.deadlines = deadlines;
    }

    void start() {
        if (devices.hasNext()) {
            tryNext();
        } else {
            giveUp(Reason.UNREACHABLE, null);
        }
    }

    void onFailed(Device device, Reason reason, String why, @Nullable Throwable cause) {
        if (devices.onFailed(device, reason, why)) {
            endpoint.dropLink();
            tryNext();
        } else {
            giveUp(reason, cause);
        }
    }

    private void tryNext() {
        Protocol protocol = endpoint.fabric.protocol();
        Session attempt = endpoint.start(
                devices.next(), session -> protocol.connect(session, devices.remote(), endpoint.options.privateData()));
        if (!attempt.isOver() && devices.needsOwnDeadline()) {
            deadlines.limitAttempt(attempt);
        }
    }

    private void giveUp(Reason reason, @Nullable Throwable cause) {
        String message = "cannot connect to " + endpoint.remoteAddress() + ": " + devices.summary();
        endpoint.end(new FabricException(reason, message, cause));
    }
}
