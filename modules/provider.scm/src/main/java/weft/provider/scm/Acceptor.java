package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.Device;
import weft.device.Settings;
import weft.fabric.EndpointKind;
import weft.fabric.Reason;
import weft.provider.support.common.Failures;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.ProtocolContext;

/** A listening socket, and the accepted ones whose requests are not yet whole. Runs on the host's thread. */
final class Acceptor {
    private static final long PAUSE_NANOS = 100_000_000;
    private static final int MOST_FAILURES_IN_A_ROW = 8;

    final ProtocolContext fabric;
    final EndpointKind kind;
    final long patienceNanos;
    final AllowedUsers users;

    private final List<Device> devices;
    private final Handler handler;
    private final int mostReading;
    private final LinkedHashSet<Applicant> reading = new LinkedHashSet<>();
    private @Nullable ControlListener listener;

    /** Takes the requests that are of the right kind and for one of the devices. */
    @FunctionalInterface
    interface Handler {
        /** Called with no lock held. It answers, or has the applicant {@linkplain Applicant#hold hold}. */
        void onRequest(Applicant applicant, Offer request, Device device);
    }

    Acceptor(ProtocolContext fabric, Settings settings, EndpointKind kind, List<Device> devices, Handler handler) {
        this.fabric = fabric;
        this.kind = kind;
        this.patienceNanos = settings.get(ScmSettings.HANDSHAKE_TIMEOUT).toNanos();
        this.users = fabric.settings().get(AllowedUsers.SETTING);
        this.devices = devices;
        this.handler = handler;
        this.mostReading = settings.get(ScmSettings.MAX_ACCEPTING);
    }

    synchronized BoundPort listen(InetSocketAddress local) throws IOException {
        listener = fabric.host().listen(local, this::drain);
        return new BoundPort(listener.address(), devices, this::close);
    }

    /** Empties the kernel's queue before anything is read, so that a storm's later connections find room in it. */
    private void drain() {
        int failures = 0;
        while (true) {
            try {
                if (!acceptOne()) {
                    return;
                }
                failures = 0;
            } catch (IOException e) {
                fabric.counters().increment("accepts_failed");
                if (Failures.reason(e) == Reason.NO_RESOURCES || ++failures == MOST_FAILURES_IN_A_ROW) {
                    pause(true); // The listener stays readable, and trying again at once would spin.
                    fabric.host().schedule(PAUSE_NANOS, () -> pause(false));
                    return;
                }
            }
        }
    }

    private boolean acceptOne() throws IOException {
        Applicant applicant;
        Applicant oldest;
        synchronized (this) {
            ControlSocket socket = listener == null ? null : listener.accept();
            if (socket == null) {
                return false;
            }
            applicant = new Applicant(this, new Control(socket));
            reading.add(applicant);
            oldest = reading.size() > mostReading ? reading.getFirst() : null;
        }
        if (oldest != null) {
            fabric.counters().increment("requests_displaced");
            oldest.close();
        }
        applicant.start();
        return true;
    }

    private synchronized void pause(boolean paused) {
        if (listener != null) {
            listener.pause(paused);
        }
    }

    synchronized void forget(Applicant applicant) {
        reading.remove(applicant);
    }

    void onRequest(Applicant applicant, Offer request) {
        if (request.kind() != kind) {
            fabric.counters().increment("requests_of_another_kind");
            applicant.refuse(Refusal.WRONG_KIND);
            return;
        }
        for (Device device : devices) {
            if (request.isOn(device)) {
                handler.onRequest(applicant, request, device);
                return;
            }
        }
        fabric.counters().increment("requests_for_another_device");
        applicant.refuse(Refusal.NO_DEVICE);
    }

    private void close() {
        ControlListener open;
        List<Applicant> unread;
        synchronized (this) {
            open = listener;
            listener = null;
            unread = List.copyOf(reading);
        }
        if (open != null) {
            open.close();
        }
        unread.forEach(Applicant::close);
    }
}
