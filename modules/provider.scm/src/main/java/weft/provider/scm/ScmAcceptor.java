package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.Device;
import weft.device.Host;
import weft.device.PeerUser;
import weft.device.Settings;
import weft.fabric.ConnectionInfo;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.Failures;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.ProtocolContext;

/** A listening socket, and the accepted sockets whose requests are incomplete. Runs on the host's thread. */
final class ScmAcceptor {
    private static final long PAUSE_NANOS = 100_000_000;
    private static final int MOST_FAILURES_IN_A_ROW = 8;

    final long timeoutNanos;

    private final ProtocolContext fabric;
    private final EndpointKind kind;
    private final AllowedUsers users;

    private final List<Device> devices;
    private final Handler handler;
    private final int mostReading;
    private final LinkedHashSet<AcceptedSocket> reading = new LinkedHashSet<>();
    private @Nullable ControlListener listener;

    /** Takes the requests that are of the right kind and for one of the devices. */
    @FunctionalInterface
    interface Handler {
        /** Called with no lock held. The handler answers the request or calls {@link AcceptedSocket#awaitAnswer}. */
        void onRequest(AcceptedSocket accepted, EndpointInfo request, Device device);
    }

    ScmAcceptor(ProtocolContext fabric, Settings settings, EndpointKind kind, List<Device> devices, Handler handler) {
        this.fabric = fabric;
        this.kind = kind;
        this.timeoutNanos = settings.get(ScmSettings.HANDSHAKE_TIMEOUT).toNanos();
        this.users = fabric.settings().get(AllowedUsers.SETTING);
        this.devices = devices;
        this.handler = handler;
        this.mostReading = settings.get(ScmSettings.MAX_ACCEPTING);
    }

    synchronized BoundPort listen(InetSocketAddress local) throws IOException {
        listener = fabric.host().listen(local, this::drain);
        return new BoundPort(listener.address(), devices, this::close);
    }

    /** Empties the kernel's accept queue before reading any request, so that a burst of connections fits in it. */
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
        AcceptedSocket accepted;
        AcceptedSocket oldest;
        synchronized (this) {
            ControlSocket socket = listener == null ? null : listener.accept();
            if (socket == null) {
                return false;
            }
            accepted = new AcceptedSocket(new ControlChannel(socket));
            reading.add(accepted);
            oldest = reading.size() > mostReading ? reading.getFirst() : null;
        }
        if (oldest != null) {
            fabric.counters().increment("requests_displaced");
            oldest.close();
        }
        accepted.start();
        return true;
    }

    private synchronized void pause(boolean paused) {
        if (listener != null) {
            listener.pause(paused);
        }
    }

    private synchronized void forget(AcceptedSocket accepted) {
        reading.remove(accepted);
    }

    private void onRequest(AcceptedSocket accepted, EndpointInfo request) {
        if (request.kind() != kind) {
            fabric.counters().increment("requests_of_another_kind");
            accepted.refuse(RejectReason.WRONG_KIND);
            return;
        }
        for (Device device : devices) {
            if (request.isOn(device)) {
                handler.onRequest(accepted, request, device);
                return;
            }
        }
        fabric.counters().increment("requests_for_another_device");
        accepted.refuse(RejectReason.NO_DEVICE);
    }

    private void close() {
        ControlListener open;
        List<AcceptedSocket> unread;
        synchronized (this) {
            open = listener;
            listener = null;
            unread = List.copyOf(reading);
        }
        if (open != null) {
            open.close();
        }
        unread.forEach(AcceptedSocket::close);
    }

    /** An accepted socket, until its request has been answered or its peer has given up. Thread-safe. */
    final class AcceptedSocket implements FabricMember {
        // A connector holds back further requests until it hears from the listener, so HEARD stands in for a slow
        // program.
        private static final long HEARD_AFTER_NANOS = 20_000_000;

        private final long id = fabric.members().nextId();
        private final InetSocketAddress local;
        private final InetSocketAddress remote;
        private @Nullable ControlChannel control;
        private @Nullable ByteBuffer request;
        private boolean fromDapl;
        private Host.Timer timer = () -> {};
        private Runnable withdraw = () -> {};
        private String closeCause = "the listener has been closed";

        AcceptedSocket(ControlChannel control) {
            this.control = control;
            this.local = control.socket().localAddress();
            this.remote = control.socket().remoteAddress();
        }

        InetSocketAddress local() {
            return local;
        }

        InetSocketAddress remote() {
            return remote;
        }

        private synchronized void start() {
            if (control == null) {
                return;
            }
            try {
                fabric.members().join(this);
                timer = fabric.host().schedule(timeoutNanos, this::onDeadline);
                control.watch(this::onReady);
            } catch (FabricException _) {
                close();
            }
        }

        /** Waits for the program's answer. {@code onGone} runs if the peer gives up first. */
        synchronized void awaitAnswer(Runnable onGone) {
            withdraw = onGone;
            if (control != null && !fromDapl) {
                timer = fabric.host().schedule(HEARD_AFTER_NANOS, this::sendHeard);
            }
        }

        /** Transfers ownership of the socket to the endpoint that accepts the request. */
        synchronized ControlChannel take() throws FabricException {
            ControlChannel taken = control;
            if (taken == null) {
                throw new FabricException(Reason.CONNECTION_LOST, closeCause);
            }
            control = null;
            stopWaiting();
            return taken;
        }

        void reject(byte[] privateData) {
            sendRejection(ScmWire.REJECTED_BY_PROGRAM, privateData);
        }

        synchronized void refuse(RejectReason cause) {

            sendRejection(ScmWire.REJECTED_BY_MANAGER, fromDapl ? new byte[0] : new byte[] {cause.code});
        }

        private synchronized void sendRejection(int op, byte[] privateData) {
            try {
                if (control != null) {
                    control.write(ScmWire.rejection(Objects.requireNonNull(request), op, privateData));
                }
            } catch (IOException _) {
                // The peer has gone, and needs no answer.
            }
            close();
        }

        private synchronized void sendHeard() {
            if (control != null) {
                control.writeQuietly(ScmWire.HEARD);
            }
        }

        private void onReady() {
            PeerUser user = identify();
            ByteBuffer whole = user == null ? null : read();
            if (user == null || whole == null) {
                return;
            }
            if (users.allows(user)) {
                onRequest(this, ScmWire.decode(whole));
            } else if (user instanceof PeerUser.Known) {
                fabric.counters().increment("requests_of_another_user");
                refuse(RejectReason.USER);
            } else {
                abandon("requests_abandoned");
            }
        }

        private synchronized @Nullable PeerUser identify() {
            return control == null ? null : control.peerUser(users);
        }

        /** Returns the request once, when its last byte has arrived, and otherwise null. */
        private synchronized @Nullable ByteBuffer read() {
            if (control == null) {
                return null;
            }
            try {
                ByteBuffer whole = request == null ? control.takeMessage(true) : null;
                if (whole != null ? control.hasLeftOver() : request != null && control.has(1)) {
                    throw new ProtocolException("the peer sent more than its request");
                }
                if (whole != null) {
                    request = whole;
                    fromDapl = ScmWire.decode(whole).isDapl();
                    stopWaiting();
                }
                return whole;
            } catch (IOException e) {
                closeCause = "the request was withdrawn: " + e.getMessage();
                abandon(e instanceof ProtocolException ? "requests_malformed" : "requests_abandoned");
                return null;
            }
        }

        private synchronized void onDeadline() {
            if (control != null && request == null) {
                abandon("requests_timed_out");
            }
        }

        private void abandon(String counter) {
            fabric.counters().increment(counter);
            close();
            withdraw.run();
        }

        private void stopWaiting() {
            timer.cancel();
            forget(this);
            fabric.members().leave(this);
        }

        @Override
        public synchronized void close() {
            if (control != null) {
                control.close();
                control = null;
            }
            stopWaiting();
        }

        @Override
        public void list(List<ConnectionInfo> lines) {
            lines.add(new ConnectionInfo(
                    id,
                    kind,
                    ConnectionInfo.Direction.INCOMING,
                    ScmState.ACCEPTING.name(),
                    fabric.addresses().address(null, local),
                    fabric.addresses().address(null, remote),
                    Map.of()));
        }
    }
}
