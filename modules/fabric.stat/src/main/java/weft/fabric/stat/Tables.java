package weft.fabric.stat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UTFDataFormatException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Encodes and decodes the snapshot that a process sends to {@code weft stat}.
 *
 * <p>A snapshot is the version, the number of tables, and the tables. A table is its name, the number of rows, and the
 * rows. A row is the number of cells, and the cells. A cell is its name, a tag byte, and a value: text, a 64-bit number
 * or a nested row. Integers and text have {@link DataOutputStream}'s encoding. The encoder cuts text to 4,096
 * characters, and the decoder refuses rows that nest more than four deep.
 */
final class Tables {
    private static final int VERSION = 1;
    private static final int TEXT = 0;
    private static final int NUMBER = 1;
    private static final int ROW = 2;
    private static final int LONGEST_TEXT = 4096;
    private static final int DEEPEST = 4;

    private Tables() {}

    static byte[] encode(Map<String, List<Map<String, ?>>> tables) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(VERSION);
        out.writeInt(tables.size());
        for (Map.Entry<String, List<Map<String, ?>>> table : tables.entrySet()) {
            writeText(out, table.getKey());
            out.writeInt(table.getValue().size());
            for (Map<String, ?> row : table.getValue()) {
                writeRow(out, row);
            }
        }
        return bytes.toByteArray();
    }

    /**
     * Appends a snapshot's rows to {@code tables}. An exception's message says "it" for the process, which the caller
     * names.
     */
    static void decode(byte[] bytes, Map<String, List<Map<String, ?>>> tables) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        try {
            if (in.readInt() != VERSION) {
                throw new IOException("it runs another release of Weft; use that release's command");
            }
            for (int left = in.readInt(); left > 0; left--) {
                List<Map<String, ?>> rows = tables.computeIfAbsent(in.readUTF(), _ -> new ArrayList<>());
                for (int count = in.readInt(); count > 0; count--) {
                    rows.add(readRow(in, 1));
                }
            }
        } catch (EOFException e) {
            throw new IOException("its answer was cut short; it may have exited", e);
        } catch (UTFDataFormatException e) {
            throw new IOException("its answer is malformed", e);
        }
    }

    private static void writeRow(DataOutputStream out, Map<?, ?> row) throws IOException {
        out.writeInt(row.size());
        for (Map.Entry<?, ?> cell : row.entrySet()) {
            writeText(out, cell.getKey());
            if (cell.getValue() instanceof Number number) {
                out.writeByte(NUMBER);
                out.writeLong(number.longValue());
            } else if (cell.getValue() instanceof Map<?, ?> inner) {
                out.writeByte(ROW);
                writeRow(out, inner);
            } else {
                out.writeByte(TEXT);
                writeText(out, cell.getValue());
            }
        }
    }

    private static void writeText(DataOutputStream out, @Nullable Object value) throws IOException {
        String text = String.valueOf(value);
        out.writeUTF(text.substring(0, Math.min(text.length(), LONGEST_TEXT)));
    }

    private static Map<String, ?> readRow(DataInputStream in, int depth) throws IOException {
        Map<String, Object> row = new LinkedHashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            String name = in.readUTF();
            int tag = in.readByte();
            if (tag == TEXT) {
                row.put(name, in.readUTF());
            } else if (tag == NUMBER) {
                row.put(name, in.readLong());
            } else if (tag == ROW && depth < DEEPEST) {
                row.put(name, readRow(in, depth + 1));
            } else {
                throw new IOException("its answer is malformed");
            }
        }
        return row;
    }
}
