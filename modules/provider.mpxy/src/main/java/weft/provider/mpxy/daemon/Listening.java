package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.mpxy.wire.Parting;
import weft.provider.support.common.Failures;

/**
 * A client's listener: a port in the daemon's own space, and the TCP socket on that port which answers look-ups. Each
 * answer has a ticket, by which the request that follows claims the socket.
 */
final class Listening {
    private static final long QUESTION_NANOS = 10_000_000_000L;
    private static final long PAUSE_NANOS = 100_000_000;
    private static final int MOST_CALLERS = 4096;
    private static final int FREE_PORT_TRIES = 32;

    private final Daemon daemon;
    private final Client client;
    private final List<String> devices;
    private final int backlog;
    private final ControlListener socket;
    private final Map<Integer, Caller> callers = new LinkedHashMap<>();
    private final Repeater pause;
    private int unanswered;
    private boolean closed;

    private record Caller(Line line, Repeater deadline) {}

    Listening(Daemon daemon, Client client, InetSocketAddress local, List<String> devices, int backlog)
            throws IOException {
        this.daemon = daemon;
        this.client = client;
        this.devices = devices;
        this.backlog = backlog;
        this.pause = new Repeater(daemon);
        client.account.charge(Cost.SOCKET);
        try {
            this.socket = bind(local);
        } catch (IOException | RuntimeException e) {
            client.account.refund(Cost.SOCKET);
            throw e;
        }
        daemon.listeners.put(port(), this);
    }

    /** A datagram names only the port, so two addresses cannot share one as they can in TCP. */
    private ControlListener bind(InetSocketAddress local) throws IOException {
        for (int tries = 0; tries < FREE_PORT_TRIES && !daemon.listeners.containsKey(local.getPort()); tries++) {
            ControlListener bound = daemon.host.listen(local, () -> daemon.locked(this::accept));
            if (!daemon.listeners.containsKey(bound.address().getPort())) {
                return bound;
            }
            daemon.host.execute(bound::close);
        }
        throw new DeviceException(Fault.ADDRESS_IN_USE, "the port is in use");
    }

    int port() {
        return socket.address().getPort();
    }

    boolean serves(Port port) {
        return devices.contains(port.device);
    }

    private void accept() {
        try {
            while (!closed && callers.size() < MOST_CALLERS) {
                ControlSocket accepted = socket.accept();
                if (accepted == null || !admit(accepted)) {
                    return;
                }
                greet(new Line(daemon, accepted));
            }
        } catch (IOException e) {
            daemon.log.debug(Log.CONNECTIONS, () -> "cannot accept on port " + port() + ": " + e.getMessage());
        }
        if (!closed) {
            socket.pause(true); // The socket stays readable, and trying again at once would spin.
            pause.after(PAUSE_NANOS, () -> socket.pause(false));
        }
    }

    /** A caller counts as its listener's client's, and is hung up on if that has no room. */
    private boolean admit(ControlSocket caller) {
        try {
            client.account.charge(Cost.SOCKET);
            return true;
        } catch (DeviceException e) {
            daemon.log.warning(
                    "turned away a caller on port " + port() + " of client " + client.id + ": " + e.getMessage());
            caller.close();
            return false;
        }
    }

    private void greet(Line line) {
        int drawn;
        do {
            drawn = (int) daemon.host.randomLong();
        } while (callers.containsKey(drawn));
        int ticket = drawn;
        Caller caller = new Caller(line, new Repeater(daemon));
        callers.put(ticket, caller);
        caller.deadline().after(QUESTION_NANOS, () -> dismiss(ticket));
        line.read(question -> answer(caller, ticket, question), _ -> dismiss(ticket));
    }

    private void answer(Caller caller, int ticket, ByteBuffer question) {
        Line line = caller.line();
        String device = Mix.text(question, Line.NAME_AT, Mix.NAME_BYTES);
        ByteBuffer answer = Line.message(client);
        try {
            line.checkUser(client, question);
        } catch (DeviceException e) {
            daemon.log.warning(
                    "turned away a caller on port " + port() + " of client " + client.id + ": " + e.getMessage());
            answer.putInt(Line.STATUS_AT, MixStatus.of(Failures.reason(e)).code);
            line.write(answer, () -> line.watchForEnd(() -> dismiss(ticket)), _ -> dismiss(ticket));
            return;
        }
        answer.putInt(Line.TICKET_AT, ticket);
        try {
            if (!devices.contains(device)) {
                throw new DeviceException(Fault.UNAVAILABLE, "the listener does not serve it");
            }
            Port port = daemon.ports.at(device, line.socket.localAddress().getAddress());
            Mcm.putAddress(answer, Line.ADDRESS_AT, port.exchange().address(), Mcm.DATAGRAM);
            caller.deadline()
                    .after(
                            QUESTION_NANOS
                                    + Retries.of(Mcm.Op.REQ, daemon.config).spanNanos(),
                            () -> dismiss(ticket));
        } catch (DeviceException e) {
            boolean absent = e.fault() == Fault.UNAVAILABLE || e.fault() == Fault.BAD_ADDRESS;
            answer.putInt(Line.STATUS_AT, (absent ? MixStatus.ENODEV : MixStatus.EFAULT).code);
            if (!absent) {
                daemon.log.warning("cannot serve port " + port() + " on " + device + ": " + e.getMessage());
            }
        }
        line.write(answer, () -> line.watchForEnd(() -> dismiss(ticket)), _ -> dismiss(ticket));
    }

    private @Nullable Line claim(int ticket) {
        Caller caller = callers.remove(ticket);
        if (caller == null) {
            return null;
        }
        caller.deadline().cancel();
        client.account.refund(Cost.SOCKET);
        return caller.line();
    }

    private void dismiss(int ticket) {
        Line line = claim(ticket);
        if (line != null) {
            line.close();
        }
    }

    void onRequest(Exchange exchange, Exchange.Key key, Mcm request) {
        if (unanswered >= backlog || !client.takesRequests()) {
            refuse(exchange, key);
            return;
        }
        Line line = claim(request.target().id());
        if (line == null) {
            refuse(exchange, key); // Only a ticket shows that the caller's user has been checked.
            return;
        }
        InetSocketAddress local = line.socket.localAddress();
        Connection connection;
        try {
            connection = new Connection(daemon, client, line.socket.remoteAddress());
        } catch (DeviceException _) {
            refuse(exchange, key);
            line.close();
            return;
        }
        connection.own(line);
        unanswered++;
        connection.onRequest(exchange, key, local, request, () -> unanswered--);
    }

    private static void refuse(Exchange exchange, Exchange.Key key) {
        Mcm rejection = Parting.BUSY.in(Mcm.Op.REJ_CM);
        exchange.send(key, rejection);
        exchange.retire(key, rejection);
    }

    void list(List<Map<String, ?>> rows) {
        rows.add(row("listener", "LISTEN", "device", String.join(",", devices)));
        for (Caller caller : callers.values()) {
            rows.add(row(
                    "caller",
                    "LOOKING_UP",
                    "remote",
                    Line.text(caller.line().socket.remoteAddress())));
        }
    }

    private Map<String, Object> row(String what, String state, String key, String value) {
        Map<String, Object> row = Client.row(client.id, what);
        row.put("state", state);
        row.put("local", Line.text(socket.address()));
        row.put(key, value);
        return row;
    }

    /** Closing the socket waits for the host's thread, which may be waiting for the lock; so that thread does it. */
    void close(Runnable whenFree) {
        closed = true;
        pause.cancel();
        daemon.listeners.remove(port());
        List.copyOf(callers.keySet()).forEach(this::dismiss);
        Runnable freed = () -> {
            client.account.refund(Cost.SOCKET);
            whenFree.run();
        };
        if (daemon.host.realTime()) {
            daemon.host.execute(() -> {
                socket.close();
                daemon.locked(freed);
            });
        } else {
            socket.close();
            freed.run();
        }
    }
}
