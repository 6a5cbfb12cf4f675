package weft.provider.o2ib.wire;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;

/** A pcap file in which each message is one RoCE v2 packet. Checksums are left 0, which readers allow. */
final class Capture {
    private static final int ETHERNET = 14;
    private static final int IP = 20;
    private static final int UDP = 8;
    private static final int TRANSPORT = 12;
    private static final int CRC = 4;
    private static final short ROCE_PORT = 4791;

    private Capture() {}

    static byte[] of(List<byte[]> messages) {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        ByteBuffer header =
                ByteBuffer.allocate(24).putInt(0xa1b2c3d4).putShort((short) 2).putShort((short) 4);
        file.writeBytes(header.putLong(0).putInt(65535).putInt(1).array());
        for (int i = 0; i < messages.size(); i++) {
            byte[] packet = packet(messages.get(i), i);
            ByteBuffer record = ByteBuffer.allocate(16).putInt(i).putInt(0);
            file.writeBytes(record.putInt(packet.length).putInt(packet.length).array());
            file.writeBytes(packet);
        }
        return file.toByteArray();
    }

    private static byte[] packet(byte[] message, int sequence) {
        int padding = -message.length & 3;
        int datagram = UDP + TRANSPORT + message.length + padding + CRC;
        ByteBuffer bytes = ByteBuffer.allocate(ETHERNET + IP + datagram);
        bytes.position(12).putShort((short) 0x0800);
        bytes.putInt(0x45000000 | (IP + datagram)).putInt(0).putInt(0x40110000);
        bytes.putInt(0x0a000001).putInt(0x0a000002);
        bytes.putShort(ROCE_PORT).putShort(ROCE_PORT).putInt(datagram << 16);
        bytes.putInt(0x0400ffff | (padding << 20)).putInt(0x11).putInt(sequence); // RC SEND Only.
        return bytes.put(message).array();
    }
}
