package weft.checks;

import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/**
 * Runs one program after another in one JVM, because starting one takes the guest many seconds. Each line of input is a
 * class and its arguments, separated by tabs; the answer is a line with the exit status. Programs print to standard error.
 */
public final class Resident {
    private Resident() {}

    public static void main(String[] args) throws ReflectiveOperationException {
        var answers = System.out;
        System.setOut(System.err);
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            String[] words = line.split("\t", -1);
            try {
                Class.forName(words[0]).getMethod("main", String[].class).invoke(null, (Object)
                        Arrays.copyOfRange(words, 1, words.length));
                answers.println(0);
            } catch (InvocationTargetException e) {
                e.printStackTrace();
                answers.println(1);
            }
        }
    }
}
