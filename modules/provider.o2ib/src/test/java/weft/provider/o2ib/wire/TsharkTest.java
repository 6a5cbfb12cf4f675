package weft.provider.o2ib.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import weft.provider.o2ib.World;
import weft.provider.o2ib.connection.Scene;

/** tshark's LNet dissector, which was written by others, reads what a production connection sends. */
@EnabledIfSystemProperty(named = "weft.o2ib.deep", matches = "true", disabledReason = "CI's o2ib step runs it")
class TsharkTest {
    private static final List<String> FIELDS = List.of(
            "ib.type",
            "ib.version",
            "ib.credits",
            "ib.nob",
            "nid.addr",
            "connparam.qdepth",
            "connparam.max_frags",
            "connparam.max_size",
            "msg_type",
            "payload_length",
            "ptl_index",
            "msg_dst_match_bits",
            "sink_length",
            "o2ib.cookie",
            "o2ib.src_cookie",
            "o2ib.dest_cookie",
            "o2ib.status",
            "rdma.key",
            "rdma.nfrags",
            "rdma_frag.size",
            "rdma_frag.addr",
            "ksm_csum");

    private static final String TARGET = " ptl_index=40 msg_dst_match_bits=0x0000000000000042";
    private static final String PARAMETERS =
            " ib.nob=56 connparam.qdepth=8 connparam.max_frags=200 connparam.max_size=4096";
    private static final List<String> EXPECTED = List.of(
            "ib.type=0xd0 ib.credits=4 ib.nob=48",
            "ib.type=0xd1 ib.credits=1 ib.nob=124 msg_type=1 payload_length=4" + TARGET,
            "ib.type=0xd2 ib.credits=0 ib.nob=128 msg_type=1 payload_length=8192" + TARGET,
            "ib.type=0xd5 ib.nob=60 o2ib.cookie=0x0000000000000009 o2ib.status=8192",
            "ib.type=0xd3 ib.nob=60 o2ib.cookie=0x0000000000000005 o2ib.status=0",
            "ib.type=0xd7 ib.nob=60 o2ib.cookie=0x0000000000000006 o2ib.status=-61",
            // tshark 4.0 reads the rest of a GET_REQ four bytes early.
            "ib.type=0xd6 ib.nob=148 msg_type=2 payload_length=0 sink_length=8192" + TARGET,
            "ib.type=0xd4 ib.nob=84 o2ib.src_cookie=0x0000000000000007 rdma.nfrags=1 rdma_frag.size=5000",
            "ib.type=0xc0" + PARAMETERS,
            "ib.type=0xc1" + PARAMETERS);

    @TempDir
    Path directory;

    @Test
    void theDissectorReadsEveryTypeOfMessage() throws Exception {
        List<byte[]> messages = converse();

        List<Map<String, String>> read = dissect(messages);

        assertThat(read).hasSameSizeAs(EXPECTED);
        for (int i = 0; i < read.size(); i++) {
            Map<String, String> fields = read.get(i);
            int checksum = LittleEndianBytes.getInt(messages.get(i), O2ibWire.CHECKSUM);
            assertThat(fields).containsEntry("ib.version", "0x0012");
            assertThat(fields).containsEntry("ksm_csum", Integer.toUnsignedString(checksum));
            assertThat(fields.get("nid.addr")).startsWith("10.0.0.1,10.0.0.2");
            for (String field : EXPECTED.get(i).split(" ", -1)) {
                assertThat(fields).containsEntry(field.split("=", 2)[0], field.split("=", 2)[1]);
            }
        }
        RdmaDescriptor sink = new RdmaDescriptor();
        Composer.view(messages.get(7)).readDescriptor(sink);
        assertThat(Long.decode(read.get(2).get("o2ib.cookie")))
                .isEqualTo(Composer.view(messages.get(2)).requestCookie());
        assertThat(read.get(7))
                .containsEntry("rdma.key", "0x%08x".formatted(sink.key()))
                .containsEntry("rdma_frag.addr", "0x%016x".formatted(sink.address(0)));
    }

    private static List<byte[]> converse() throws IOException {
        try (Scene scene = new Scene(O2ibWire.VERSION_2, "checksum=on")) {
            MemorySegment buffer = World.segment(8192, 0);
            scene.consume(4);
            scene.consume(1);
            scene.send(1, 4);
            scene.send(1, 8192);
            scene.receive(scene.peer.putAck(scene.lastSent().requestCookie(), 9, Composer.sink(4096, 4096)));
            scene.receive(scene.peer.putRequest(scene.peer.put(8192), 5));
            scene.receive(scene.peer.getRequest(8192, 6, Composer.sink(8192)));
            scene.connection.get(scene.own.get(8192), buffer, 0, 8192, scene.record);
            scene.holding = true;
            scene.receive(scene.peer.putRequest(scene.peer.put(8192), 7));
            scene.connection.receivePath.fetch(scene.held.remove(), buffer, 0, 5000, scene.record, 0);
            scene.pump();
            List<byte[]> messages = new ArrayList<>(scene.pair.sent);
            for (MessageType type : List.of(MessageType.CONNREQ, MessageType.CONNACK)) {
                messages.add(new ConnectMessage(type, scene.connection.params).encode(ByteOrder.LITTLE_ENDIAN, false));
            }
            return messages;
        }
    }

    /** The fields that tshark finds in each message, by name. */
    private List<Map<String, String>> dissect(List<byte[]> messages) throws IOException, InterruptedException {
        Path capture = Files.write(directory.resolve("o2ib.pcap"), Capture.of(messages));
        Path output = directory.resolve("fields");
        List<String> command = new ArrayList<>(List.of("tshark", "-n", "-r", capture.toString(), "-T", "fields"));
        FIELDS.forEach(field -> command.addAll(List.of("-e", "lnet." + field)));
        Process tshark = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(tshark.waitFor(60, TimeUnit.SECONDS)).isTrue();
        } finally {
            tshark.destroyForcibly();
        }
        return Files.readAllLines(output).stream().map(TsharkTest::named).toList();
    }

    private static Map<String, String> named(String line) {
        String[] values = line.split("\t", -1);
        Map<String, String> fields = new LinkedHashMap<>();
        for (int i = 0; i < values.length; i++) {
            if (!values[i].isEmpty()) {
                fields.put(FIELDS.get(i), values[i]);
            }
        }
        return fields;
    }
}
