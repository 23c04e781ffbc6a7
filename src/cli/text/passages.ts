import { type Passage, passageText } from '../../journal/views/narrator.js';
import { paint, type Style } from '../output.js';

const STYLES: Record<Passage['kind'], Style> = {
  heading: 'bold',
  prompt: 'dim',
  thinking: 'dim',
  reply: 'cyan',
  value: 'cyan',
  failure: 'red',
  route: 'yellow',
  usage: 'bold',
  end: 'bold',
  score: 'bold',
};

export function formatPassage(passage: Passage, stream: NodeJS.WriteStream): string {
  const isOuter = ['heading', 'usage', 'end'].includes(passage.kind);
  const text = passageText(passage);
  const title = `${isOuter ? '\n' : '  '}${paint(passage.title, STYLES[passage.kind], stream)}`;
  return text === '' ? title : `${title}\n${paint(text).replace(/^/gm, '    ')}`;
}
