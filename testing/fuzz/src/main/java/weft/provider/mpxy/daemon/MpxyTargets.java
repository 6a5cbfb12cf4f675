package weft.provider.mpxy.daemon;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static weft.fuzz.Oracles.require;
import static weft.fuzz.Oracles.same;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import weft.device.QueuePairAddress;
import weft.fuzz.FuzzTarget;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.runtime.McmRetries;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixStatus;

/** MCM's datagrams, MIX in both directions, and mpxyd.conf. */
public final class MpxyTargets {
    private MpxyTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        Mcm request = Mcm.of(Mcm.Op.REQ, true, new byte[] {1, 2, 3})
                .offering(new QueuePairAddress(1, 2, 3, 4), 4096, 16)
                .between(new Mcm.End(40_000, 5, 6), new Mcm.End(7471, 7, 8));
        InetSocketAddress v4 = new InetSocketAddress(InetAddress.ofLiteral("10.0.0.1"), 7471);
        InetSocketAddress v6 = new InetSocketAddress(InetAddress.ofLiteral("fd00::1"), 1);
        String defaults = String.join("\r\n", Config.DEFAULTS.lines());
        return List.of(
                FuzzTarget.codec(
                                "mpxy.mcm",
                                MpxyTargets::readMcm,
                                Mcm::encode,
                                List.of(
                                        request,
                                        CloseReason.farewell(3),
                                        CloseReason.tooLong(3, 64),
                                        Mcm.of(Mcm.Op.DREQ, "unknown cause".getBytes(US_ASCII))))
                        .refusingWith(ProtocolException.class),
                FuzzTarget.decoder(
                                "mpxy.event",
                                () -> List.of(
                                        new MixEvent(MixOp.CM_EVENT, 2, MixStatus.ETIMEDOUT, "why", v4, v6, request)
                                                .encode()
                                                .array()),
                                MpxyTargets::readEvent)
                        .refusingWith(ProtocolException.class),
                FuzzTarget.decoder(
                        "mpxy.conf",
                        FuzzTarget.texts(
                                defaults,
                                "\uFEFFLog_Level\t0x42 # why\nmcm_affinity 1\nbuffer_inline_threshold 999\nx y"),
                        MpxyTargets::readConfig),
                FuzzTarget.peer("mpxy.client", MixScript::seeds, MixScript::play));
    }

    private static Mcm readMcm(byte[] input) throws ProtocolException {
        Mcm message = Mcm.decode(ByteBuffer.wrap(input));
        CloseReason cause = CloseReason.of(message);
        int number = CloseReason.number(message);
        if (cause == CloseReason.TOO_LONG) {
            byte[] again =
                    CloseReason.tooLong(number, CloseReason.room(message)).data();
            require(Arrays.equals(again, 4, 12, message.data(), 4, 12), "the notice's own numbers", number);
        } else {
            require(number == 0 || (cause == CloseReason.IN_ORDER && message.data().length == 8), "no number", cause);
        }
        return message;
    }

    private static boolean readEvent(byte[] input) throws ProtocolException, ReflectiveOperationException {
        MixEvent event = MixEvent.decode(Mix.allocate(MixEvent.BYTES).put(0, Arrays.copyOf(input, MixEvent.BYTES)));
        require(event.text().chars().noneMatch(Character::isISOControl), "a printable text", event);
        MixEvent again = MixEvent.decode(event.encode());
        require(
                same(again.content(), event.content())
                        && again.op() == event.op()
                        && again.connection() == event.connection()
                        && again.local().equals(event.local())
                        && again.remote().equals(event.remote()),
                event + " back from a round trip",
                again);
        return true;
    }

    /** What {@code --check} prints is a file with the same options, and every timer that they give is in the future. */
    private static boolean readConfig(byte[] input) throws IOException {
        Path file = Files.write(Path.of(System.getProperty("java.io.tmpdir"), "mpxyd.conf"), input);
        Config config;
        try {
            config = Config.read(file);
        } catch (IllegalArgumentException e) {
            require(String.valueOf(e.getMessage()).startsWith(file + ":"), "the file and the line", e);
            return false;
        } finally {
            Files.delete(file);
        }
        Config again = Config.parse("again", String.join("\n", config.lines()));
        require(again.lines().equals(config.lines()) && again.remarks().isEmpty(), "" + config.lines(), again);
        for (Mcm.Op op : Mcm.Op.values()) {
            require(McmRetries.of(op, config).spanNanos() > 0, "a positive time for " + op, config);
        }
        return true;
    }
}
