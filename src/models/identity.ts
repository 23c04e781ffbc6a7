export interface Identity {
  /** Changes with the weights. It is blank for a service that is not asked about them. */
  digest: string;
  /** Two models with this digest are the same, wherever they are served. */
  isProof?: boolean;
  /** Its server runs the weights itself, and so is no gateway to a paid service. */
  hasOwnWeights?: boolean;
  version: string;
  warning?: string;
  lacksTools?: boolean;
  lacksImages?: boolean;
}
