package weft.device.shm.datagram;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.QueuePairAddress;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.system.ShmFailures;
import weft.device.shm.system.SocketNames;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;
import weft.linux.UnixSockets;

/** A datagram pair's socket, and the inbound channels that were offered on it. Thread-safe. */
final class ShmDatagramSocket implements Runnable {
    /** Each channel takes a mapping, of which a process has 65,530 by default. Further senders' datagrams are lost. */
    private static final int MOST_CHANNELS = 16384;

    private static final int FEWEST_TO_CHECK = 16;

    private final ShmSockets sockets;
    private final ShmDatagramPair pair;
    private final SocketNames.Bound bound;
    private final UnixMessage doorbell = new UnixMessage(Arena.ofAuto(), Long.BYTES);
    private final Map<Long, InboundChannel> channels = new HashMap<>();
    private int checkAt = FEWEST_TO_CHECK;
    private long droppedByFormerSenders;
    private boolean closed;

    private ShmDatagramSocket(ShmSockets sockets, ShmDatagramPair pair, SocketNames.Bound bound) {
        this.sockets = sockets;
        this.pair = pair;
        this.bound = bound;
    }

    static String name(QueuePairAddress address) {
        return "datagrams-" + HexFormat.of().toHexDigits(address.gidLow()) + "-" + address.number();
    }

    static ShmDatagramSocket open(ShmSockets sockets, ShmDatagramPair pair) throws DeviceException {
        try {
            ShmDatagramSocket socket = sockets.listen(
                    UnixSockets.Type.DATAGRAM,
                    name(pair.address()),
                    bound -> new ShmDatagramSocket(sockets, pair, bound));
            if (socket == null) {
                throw new DeviceException(Fault.ADDRESS_IN_USE, "another process holds this queue pair's socket name");
            }
            return socket;
        } catch (SystemCallException e) {
            throw ShmFailures.of("create a datagram queue pair", e);
        }
    }

    /** Returns 0 or an error number. Needs the work queue's lock, which keeps the socket from being closed. */
    int send(ShmMessage offer, String target) {
        return offer.send(bound.socket(), target);
    }

    /** Wakes the receiver of an outbound channel. The result and the locking are as for {@link #send}. */
    int sendDoorbell(int channelNumber, String target) {
        try {
            doorbell.data().set(JAVA_LONG, 0, token(pair.address(), channelNumber));
            return -Math.min(0, doorbell.send(bound.socket(), target, Long.BYTES));
        } catch (SystemCallException e) {
            return e.errno();
        }
    }

    synchronized void forget(InboundChannel inbound) {
        channels.remove(inbound.token);
        droppedByFormerSenders += inbound.droppedBySender();
    }

    /** How many datagrams the senders have dropped because a ring was full. */
    synchronized long droppedBySenders() {
        return droppedByFormerSenders
                + channels.values().stream()
                        .mapToLong(InboundChannel::droppedBySender)
                        .sum();
    }

    /** Closes the socket, and returns the inbound channels for the caller to close. */
    synchronized List<InboundChannel> close() {
        closed = true;
        sockets.forget(bound.socket());
        bound.close();
        return List.copyOf(channels.values());
    }

    /** Names a channel among those of all senders, whose GIDs are random. */
    private static long token(QueuePairAddress sender, int channelNumber) {
        return sender.gidLow() + ((long) sender.number() << 32) + channelNumber;
    }

    /** Reads one offer or doorbell, on the device's thread. */
    @Override
    public void run() {
        InboundChannel inbound = receive(sockets.inbox());
        if (inbound != null) {
            inbound.requestPoll();
            dropOrphans();
        }
    }

    private synchronized @Nullable InboundChannel receive(UnixMessage inbox) {
        try {
            int length = closed ? 0 : inbox.receive(bound.socket());
            if (length <= 0 || !sockets.users.allows(inbox.senderUserId())) {
                return null;
            }
            if (length == Long.BYTES) {
                return channels.get(inbox.data().get(JAVA_LONG, 0));
            }
            return admit(ShmMessage.decode(inbox.data(), length), inbox);
        } catch (IOException _) {
            return null; // There is no connection to fail, so a bad message is dropped.
        } finally {
            inbox.closeDescriptors();
        }
    }

    private @Nullable InboundChannel admit(ShmMessage offer, UnixMessage inbox) throws IOException {
        if (offer.type != ShmMessage.Type.OFFER || offer.pairs == null || channels.size() >= MOST_CHANNELS) {
            return null;
        }
        long token = token(offer.pairs.caller(), offer.number);
        if (channels.containsKey(token)) {
            return null;
        }
        InboundChannel inbound =
                new InboundChannel(pair, this, ShmMessage.joinChannel(inbox), offer.pairs.caller(), token);
        channels.put(token, inbound);
        return inbound;
    }

    /** Nothing reports a sender's death, so this looks for dead senders whenever the number of channels has doubled. */
    private void dropOrphans() {
        List<InboundChannel> all;
        synchronized (this) {
            if (channels.size() < checkAt) {
                return;
            }
            all = List.copyOf(channels.values());
        }
        int alive = 0;
        for (InboundChannel inbound : all) {
            if (isAlive(inbound.sender)) {
                alive++;
            } else {
                inbound.orphaned = true;
                inbound.requestPoll();
            }
        }
        synchronized (this) {
            checkAt = Math.max(FEWEST_TO_CHECK, 2 * alive);
        }
    }

    private boolean isAlive(QueuePairAddress sender) {
        try {
            return sockets.names.anyExists(List.of(name(sender)));
        } catch (SystemCallException _) {
            return true;
        }
    }
}
