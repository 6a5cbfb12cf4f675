package weft.provider.mpxy.connection;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.provider.mpxy.port.DaemonPort;
import weft.provider.mpxy.port.McmExchange;
import weft.provider.mpxy.quota.Cost;
import weft.provider.mpxy.runtime.DaemonLog;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.runtime.DaemonTimer;
import weft.provider.mpxy.runtime.McmRetries;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.support.common.Failures;

/**
 * A client's listener: a port in the daemon's own space, and the TCP socket on that port which answers look-ups. Each
 * answer has a ticket, by which the request that follows claims the socket.
 */
final class McmListener {
    private static final long QUESTION_NANOS = 10_000_000_000L;
    private static final long PAUSE_NANOS = 100_000_000;
    private static final int MOST_CALLERS = 4096;
    private static final int FREE_PORT_TRIES = 32;

    private final McmManager manager;
    private final DaemonRuntime runtime;
    private final ClientConnections client;
    private final List<String> devices;
    private final int backlog;
    private final ControlListener socket;
    private final Map<Integer, Caller> callers = new LinkedHashMap<>();
    private final DaemonTimer pause;
    private int unanswered;
    private boolean closed;

    private record Caller(LookupSocket lookup, DaemonTimer deadline) {}

    McmListener(
            McmManager manager, ClientConnections client, InetSocketAddress local, List<String> devices, int backlog)
            throws IOException {
        this.manager = manager;
        this.runtime = manager.runtime;
        this.client = client;
        this.devices = devices;
        this.backlog = backlog;
        this.pause = new DaemonTimer(runtime);
        client.account.charge(Cost.SOCKET);
        try {
            this.socket = bind(local);
        } catch (IOException | RuntimeException e) {
            client.account.refund(Cost.SOCKET);
            throw e;
        }
        manager.listeners.put(port(), this);
    }

    /** A datagram names only the port, so two addresses cannot share one as they can in TCP. */
    private ControlListener bind(InetSocketAddress local) throws IOException {
        for (int tries = 0; tries < FREE_PORT_TRIES && !manager.listeners.containsKey(local.getPort()); tries++) {
            ControlListener bound = runtime.host.listen(local, () -> runtime.locked(this::accept));
            if (!manager.listeners.containsKey(bound.address().getPort())) {
                return bound;
            }
            runtime.host.execute(bound::close);
        }
        throw new DeviceException(Fault.ADDRESS_IN_USE, "the port is in use");
    }

    int port() {
        return socket.address().getPort();
    }

    boolean serves(DaemonPort port) {
        return devices.contains(port.device);
    }

    private void accept() {
        try {
            while (!closed && callers.size() < MOST_CALLERS) {
                ControlSocket accepted = socket.accept();
                if (accepted == null || !admit(accepted)) {
                    return;
                }
                greet(new LookupSocket(runtime, accepted));
            }
        } catch (IOException e) {
            runtime.log.debug(DaemonLog.CONNECTIONS, () -> "cannot accept on port " + port() + ": " + e.getMessage());
        }
        if (!closed) {
            socket.pause(true); // The socket stays readable, and trying again at once would spin.
            pause.after(PAUSE_NANOS, () -> socket.pause(false));
        }
    }

    /** Charges a caller to the listener's client, and closes the caller's socket if that exceeds a quota. */
    private boolean admit(ControlSocket caller) {
        try {
            client.account.charge(Cost.SOCKET);
            return true;
        } catch (DeviceException e) {
            logRefusal(e);
            caller.close();
            return false;
        }
    }

    private void logRefusal(DeviceException e) {
        runtime.log.warning(
                "turned away a caller on port " + port() + " of client " + client.id + ": " + e.getMessage());
    }

    private void greet(LookupSocket lookup) {
        int drawn;
        do {
            drawn = (int) runtime.host.randomLong();
        } while (callers.containsKey(drawn));
        int ticket = drawn;
        Caller caller = new Caller(lookup, new DaemonTimer(runtime));
        callers.put(ticket, caller);
        caller.deadline().after(QUESTION_NANOS, () -> dismiss(ticket));
        Consumer<IOException> onFailure = _ -> dismiss(ticket);
        Runnable awaitEnd = () -> lookup.watchForEnd(() -> dismiss(ticket));
        lookup.read(question -> lookup.write(answer(caller, ticket, question), awaitEnd, onFailure), onFailure);
    }

    private ByteBuffer answer(Caller caller, int ticket, ByteBuffer question) {
        LookupSocket lookup = caller.lookup();
        String device = Mix.text(question, LookupSocket.NAME_AT, Mix.NAME_BYTES);
        ByteBuffer answer = LookupSocket.message(client.users);
        try {
            lookup.checkUser(manager.users, client.users, question);
        } catch (DeviceException e) {
            logRefusal(e);
            answer.putInt(LookupSocket.STATUS_AT, MixStatus.of(Failures.reason(e)).code);
            return answer;
        }
        answer.putInt(LookupSocket.TICKET_AT, ticket);
        try {
            if (!devices.contains(device)) {
                throw new DeviceException(Fault.UNAVAILABLE, "the listener does not serve it");
            }
            DaemonPort port = manager.ports.at(device, lookup.tcp.localAddress().getAddress());
            Mcm.putAddress(answer, LookupSocket.ADDRESS_AT, port.exchange().address(), Mcm.DATAGRAM);
            long requestNanos = McmRetries.of(Mcm.Op.REQ, runtime.config).spanNanos();
            caller.deadline().after(QUESTION_NANOS + requestNanos, () -> dismiss(ticket));
        } catch (DeviceException e) {
            boolean absent = e.fault() == Fault.UNAVAILABLE || e.fault() == Fault.BAD_ADDRESS;
            answer.putInt(LookupSocket.STATUS_AT, (absent ? MixStatus.ENODEV : MixStatus.EFAULT).code);
            if (!absent) {
                runtime.log.warning("cannot serve port " + port() + " on " + device + ": " + e.getMessage());
            }
        }
        return answer;
    }

    private @Nullable LookupSocket claim(int ticket) {
        Caller caller = callers.remove(ticket);
        if (caller == null) {
            return null;
        }
        caller.deadline().cancel();
        client.account.refund(Cost.SOCKET);
        return caller.lookup();
    }

    private void dismiss(int ticket) {
        LookupSocket lookup = claim(ticket);
        if (lookup != null) {
            lookup.close();
        }
    }

    void onRequest(McmExchange exchange, McmExchange.Key key, Mcm request) {
        if (unanswered >= backlog || !client.events.takesRequests()) {
            refuse(exchange, key);
            return;
        }
        LookupSocket lookup = claim(request.target().id());
        if (lookup == null) {
            refuse(exchange, key); // Only a ticket shows that the caller's user has been checked.
            return;
        }
        InetSocketAddress local = lookup.tcp.localAddress();
        McmConnection connection;
        try {
            connection = new McmConnection(manager, client, lookup.tcp.remoteAddress());
        } catch (DeviceException _) {
            refuse(exchange, key);
            lookup.close();
            return;
        }
        connection.own(lookup);
        unanswered++;
        connection.onRequest(exchange, key, local, request, () -> unanswered--);
    }

    private static void refuse(McmExchange exchange, McmExchange.Key key) {
        Mcm rejection = CloseReason.BUSY.in(Mcm.Op.REJ_CM);
        exchange.send(key, rejection);
        exchange.retire(key, rejection);
    }

    void list(List<Map<String, ?>> rows) {
        rows.add(row("listener", "LISTEN", "device", String.join(",", devices)));
        for (Caller caller : callers.values()) {
            String remote = LookupSocket.text(caller.lookup().tcp.remoteAddress());
            rows.add(row("caller", "LOOKING_UP", "remote", remote));
        }
    }

    private Map<String, Object> row(String what, String state, String key, String value) {
        Map<String, Object> row = ClientConnections.row(client.id, what);
        row.put("state", state);
        row.put("local", LookupSocket.text(socket.address()));
        row.put(key, value);
        return row;
    }

    /** The host's thread closes the socket, because a close waits for that thread, which may want our lock. */
    void close(Runnable whenFree) {
        closed = true;
        pause.cancel();
        manager.listeners.remove(port());
        List.copyOf(callers.keySet()).forEach(this::dismiss);
        Runnable freed = () -> {
            client.account.refund(Cost.SOCKET);
            whenFree.run();
        };
        if (runtime.host.realTime()) {
            runtime.host.execute(() -> {
                socket.close();
                runtime.locked(freed);
            });
        } else {
            socket.close();
            freed.run();
        }
    }
}
