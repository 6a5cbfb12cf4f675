package weft.provider.mpxy.daemon;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static weft.fuzz.Oracles.require;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Settings;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.quota.Cost;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRing;
import weft.provider.mpxy.wire.MixRings;

/**
 * A simulated daemon's client, whose every byte is the input's. A step is a kind, a 16-bit length and that many bytes:
 * for one of the two channels, or for the rings of the first queue pair. Whatever it says, a second client must still be
 * served, and nothing may stay charged or open once both have gone.
 */
final class MixScript implements DaemonChannels.Watcher {
    private static final int OPERATION = 0;
    private static final int EVENT = 1;
    private static final int WITH_MEMORY = 2;
    private static final int RINGS = 3;
    private static final int DEPTH = 4;
    private static final int WINDOW_BYTES = 8192;
    private static final Config CONFIG =
            Config.parse("fuzz", "mcm_depth 16\nbuffer_segment_size 1024\nclient_max_objects 16");
    private static final Settings SETTINGS = Settings.of(Map.of());
    private static final InetSocketAddress PLACE = new InetSocketAddress(InetAddress.ofLiteral("10.0.0.1"), 7471);

    private final List<MixWindow> windows = new ArrayList<>();
    private boolean established;
    private boolean ended;

    static List<byte[]> seeds() {
        return List.of(conversation(OPERATION), conversation(EVENT));
    }

    /** Connects two queue pairs of its own, and posts both through the socket and through the rings. */
    private static byte[] conversation(int channel) {
        ByteBuffer out = ByteBuffer.allocate(8192);
        Mcm content = Mcm.of(Mcm.Op.REQ, (byte) 1);
        step(out, OPERATION, Mix.request(MixOp.IA_OPEN, 0));
        step(out, OPERATION, Mix.query(MixOp.QUERY_DEVICE, "sim", PLACE));
        step(out, OPERATION, Mix.query(MixOp.QUERY_PORT, "sim", PLACE));
        step(out, OPERATION, Mix.request(MixOp.CQ_CREATE, 0));
        for (int pair = 1; pair <= 2; pair++) {
            step(
                    out,
                    WITH_MEMORY,
                    Mix.request(MixOp.QP_CREATE, 1)
                            .putInt(8, 1)
                            .putInt(12, DEPTH)
                            .putInt(16, DEPTH));
        }
        step(
                out,
                WITH_MEMORY,
                Mix.request(MixOp.MR_CREATE, 1).putLong(8, WINDOW_BYTES).putInt(16, 6));
        step(out, OPERATION, Mix.request(MixOp.MR_CREATE, 1).putInt(20, 1));
        ByteBuffer listen = Mix.putAddress(Mix.request(MixOp.LISTEN, 0).putInt(28, 4), 8, PLACE);
        step(out, OPERATION, Mix.putText(listen, 32, Mix.NAMES_BYTES, "sim"));
        step(out, OPERATION, Mix.query(MixOp.LOOK_UP, "sim", PLACE));
        step(out, channel, Mix.onConnection(MixOp.CM_REQ, 3, 1, content)); // The two clients have the ids before.
        step(out, channel, Mix.onConnection(MixOp.CM_ACCEPT, 4, 2, content));
        step(out, channel, Mix.onConnection(MixOp.CM_RTU, 3, 1, content));
        step(out, OPERATION, post(MixOp.RECV, 2, 0));
        step(out, channel == EVENT ? RINGS : OPERATION, post(MixOp.SEND, 1, MixRings.SEND));
        step(out, channel == EVENT ? RINGS : OPERATION, post(MixOp.SEND, 1, MixRings.READ));
        step(out, channel, Mix.onConnection(MixOp.CM_DISC, 3, 0, CloseReason.farewell(1)));
        for (MixOp free : List.of(MixOp.MR_FREE, MixOp.QP_FREE, MixOp.CQ_FREE)) {
            step(out, OPERATION, Mix.request(free, 1));
        }
        step(out, OPERATION, Mix.request(MixOp.LISTEN_FREE, PLACE.getPort()));
        return Arrays.copyOf(out.array(), out.position());
    }

    private static ByteBuffer post(MixOp op, int pair, int opcode) {
        return Mix.request(op, 0)
                .putInt(MixRings.PAIR, pair)
                .putInt(MixRings.OPCODE, opcode)
                .putInt(MixRings.KEY, 1)
                .putInt(MixRings.LENGTH, 3000);
    }

    private static void step(ByteBuffer out, int kind, ByteBuffer message) {
        out.put((byte) kind).putChar((char) message.remaining()).put(message);
    }

    static boolean play(byte[] input) throws IOException {
        MixScript script = new MixScript();
        try (Simulation simulation = Simulation.withSeed(1)) {
            DeviceProvider device =
                    simulation.addMachine("10.0.0.1", Personality.INFINIBAND).device();
            boolean accepted;
            try (SimulatedDaemon daemon = new SimulatedDaemon(device, SETTINGS, CONFIG, _ -> {});
                    Host host = device.openHost(SETTINGS)) {
                DaemonChannels bystander = daemon.connect();
                ask(bystander, MixOp.IA_OPEN);
                DaemonChannels channels = daemon.connect();
                channels.start(host, script);
                script.say(simulation, channels, ByteBuffer.wrap(input));
                accepted = script.established && !script.ended;
                ask(bystander, MixOp.CQ_CREATE);
                channels.close();
                bystander.close();
                script.windows.forEach(window -> window.release().run());
                simulation.runFor(Duration.ofMinutes(5));
                require(
                        daemon.daemon().quotas.held().equals(Cost.NOTHING),
                        "no charges",
                        daemon.daemon().quotas.held());
            }
            simulation.runFor(Duration.ofSeconds(1));
            require(simulation.leaks().isEmpty(), "no leaks", simulation.leaks());
            return accepted;
        }
    }

    private static void ask(DaemonChannels channels, MixOp op) throws IOException {
        ByteBuffer answer = Mix.allocate(op.answerBytes);
        channels.write(MixChannel.OPERATION, Mix.request(op, 0));
        channels.readAnswer(answer);
        require(answer.get(Mix.STATUS_AT) == 0, "the bystander to be served", answer.get(Mix.STATUS_AT));
    }

    private void say(Simulation simulation, DaemonChannels channels, ByteBuffer in) throws IOException {
        MixRing sends = null;
        while (in.remaining() > 3 && !ended) {
            int kind = in.get() & 3;
            byte[] bytes = new byte[Math.min(in.getChar() % (Mix.LARGEST_REQUEST + 1), in.remaining())];
            in.get(bytes);
            if (kind == WITH_MEMORY) {
                windows.add(channels.share(WINDOW_BYTES));
            }
            if (kind != RINGS) {
                channels.write(kind == EVENT ? MixChannel.EVENT : MixChannel.OPERATION, ByteBuffer.wrap(bytes));
            } else if (!windows.isEmpty()) {
                MemorySegment memory = windows.getFirst().memory();
                sends = sends == null ? new MixRings(memory, DEPTH, DEPTH).sends() : sends;
                MemorySegment.copy(bytes, 0, memory, JAVA_BYTE, sends.slot(), bytes.length);
                sends.publish();
                channels.ringDoorbell(1);
            }
            simulation.runFor(Duration.ofMillis(20));
        }
    }

    @Override
    public void onEvent(ByteBuffer event) {
        try {
            established |= MixEvent.decode(event).op() == MixOp.CM_RTU;
        } catch (ProtocolException e) {
            throw new AssertionError("the daemon sent a malformed event", e);
        }
    }

    @Override
    public void onDoorbell(int doorbell) {}

    @Override
    public void onEnd() {
        ended = true;
    }
}
